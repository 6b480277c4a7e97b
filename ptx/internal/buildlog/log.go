// Package buildlog reads what ptxas, nvlink, the driver and cuobjdump say about kernels, out of
// any build tool's output, and works out what to fix.
package buildlog

import (
	"cmp"
	"errors"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/buildlog/occupancy"
	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
	"github.com/warpglass/warpglass/ptx/internal/text/names"
	"github.com/warpglass/warpglass/ptx/internal/text/paste"
)

// Log is what a build log says. Sizes are in bytes, and a figure that the log does not give is nil.
type Log struct {
	// Kernels are in log order, once for each architecture and build.
	Kernels []Kernel `json:"kernels"`
	// Functions are the device functions that follow no kernel, as in separate compilation,
	// the functions that only a warning of spills gives figures for, and figures that follow no name.
	Functions []Function `json:"functions,omitempty"`
	// Modules hold the figures that belong to a whole compilation.
	Modules []Module `json:"modules,omitempty"`
	// Messages come from ptxas, nvlink, nvcc and the driver.
	Messages []Message `json:"messages"`
	// OtherMessages are the errors of compilers and build tools, and warnings about CUDA source.
	OtherMessages []Message `json:"otherMessages,omitempty"`
	// Block is the number of threads per block that each kernel's occupancy assumes.
	Block int `json:"block"`
	// cutAt is a line at which a report breaks off, or 0.
	cutAt int
}

// Function is what a log says about any function.
type Function struct {
	Name string `json:"name"`
	// Demangled and Short are the name for people to read, if they were asked for.
	Demangled string `json:"demangled,omitempty"`
	Short     string `json:"short,omitempty"`
	Arch      string `json:"arch,omitempty"`
	// Output is the file that was being built.
	Output      string `json:"output,omitempty"`
	Registers   *int   `json:"registers,omitempty"`
	StackFrame  *int   `json:"stackFrame,omitempty"`
	SpillStores *int   `json:"spillStores,omitempty"`
	SpillLoads  *int   `json:"spillLoads,omitempty"`
	// TotalStack includes the frames of the functions that this one calls.
	TotalStack *int `json:"totalStack,omitempty"`
	Shared     *int `json:"shared,omitempty"`
	Barriers   *int `json:"barriers,omitempty"`
	// Fields are the other figures, known or not.
	Fields []Field `json:"fields,omitempty"`
	// Line names the function, FrameLine gives its frame and spills, and UsageLine the rest.
	Line      int `json:"line"`
	FrameLine int `json:"frameLine,omitempty"`
	UsageLine int `json:"usageLine,omitempty"`
	// Uncertain says that parallel jobs were mixed with nothing to tell them apart, so that figures were matched by order.
	Uncertain bool `json:"uncertain,omitempty"`
	// Threads is the block size that joined PTX requires or allows at most, or 0.
	Threads int `json:"-"`
}

// Kernel is an entry function and the device functions that were compiled for it.
type Kernel struct {
	Function
	// Occupancy is nil if the log lacks the registers or the architecture.
	Occupancy *occupancy.Result `json:"occupancy,omitempty"`
	Functions []Function        `json:"functions,omitempty"`
}

// Field is a figure as the log words it, such as "cmem[0]" and "364 bytes".
type Field struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	Line  int    `json:"line"`
}

// Module is one run of the assembler or linker.
type Module struct {
	Output string  `json:"output,omitempty"`
	Fields []Field `json:"fields"`
}

// Message is a note, warning, error or fatal error.
type Message struct {
	Severity diagnostic.Severity `json:"severity"`
	// Line is in the log; SourceLine is in Source, the file that the message is about.
	Line    int    `json:"line"`
	Message string `json:"message"`
	// Demangled is the message with readable names, if they were asked for and it has mangled ones.
	Demangled  string `json:"demangled,omitempty"`
	Tool       string `json:"tool,omitempty"`
	Source     string `json:"source,omitempty"`
	SourceLine int    `json:"sourceLine,omitempty"`
	Function   string `json:"function,omitempty"`
	Arch       string `json:"arch,omitempty"`
	Output     string `json:"output,omitempty"`
	// Explanation says what the message means, and Try what to do about it.
	Explanation string `json:"explanation,omitempty"`
	Try         string `json:"try,omitempty"`
}

// DefaultBlock is the block size that occupancy assumes unless told another.
const DefaultBlock = 256

// Open reads a file or a paste, and returns its text too. It refuses code and binaries.
func Open(data []byte, block int) (log *Log, text string, err error) {
	pasted, err := paste.Read(data)
	if err != nil {
		return nil, "", err
	}
	text = pasted.Text.Given
	log = Read(text, block)
	isCode, isBinary := pasted.Kind == paste.PTX || pasted.Kind == paste.CUDA, text == "" && len(data) > len("\ufeff")
	if IsEmpty(log) && (isCode || isBinary) {
		return nil, "", errors.New("not a build log. " + cmp.Or(pasted.Advice, "This is code: compile it with ptxas -v or nvcc -Xptxas -v, and give the output."))
	}
	return log, text, nil
}

// IsEmpty reports whether a log has neither a function nor a message.
func IsEmpty(log *Log) bool {
	return len(log.Kernels)+len(log.Functions)+len(log.Messages)+len(log.OtherMessages) == 0
}

// Read reads a log and works out each kernel's occupancy at a block size, DefaultBlock if 0.
func Read(text string, block int) *Log {
	log := Parse(text)
	SetBlock(log, block)
	return log
}

// SetBlock works out each kernel's occupancy again for another block size.
func SetBlock(log *Log, block int) {
	log.Block = block
	if block <= 0 {
		log.Block = DefaultBlock
	}
	known := map[occupancy.Query]*occupancy.Result{}
	for i := range log.Kernels {
		k := &log.Kernels[i]
		if k.Registers == nil {
			continue
		}
		query := Needs(&k.Function, log.Block)
		result, seen := known[query]
		if !seen {
			if r, err := occupancy.Calculate(query); err == nil {
				result = &r
			}
			known[query] = result
		}
		k.Occupancy = result
	}
}

// Demangle sets the readable names of every function and message. It can take longer than reading the log.
func Demangle(log *Log) {
	known := map[string]*Function{}
	Each(log, func(f *Function, _ *Kernel) {
		if same := known[f.Name]; same != nil {
			f.Demangled, f.Short = same.Demangled, same.Short
			return
		}
		f.Demangled, known[f.Name] = names.Full(f.Name), f
		f.Short = names.Shorten(f.Demangled)
	})
	DemangleMessages(log)
}

// DemangleMessages gives readable names only to the messages.
func DemangleMessages(log *Log) {
	for _, messages := range [][]Message{log.Messages, log.OtherMessages} {
		for i := range messages {
			if m := &messages[i]; strings.Contains(m.Message, "_Z") {
				m.Demangled = withReadableNames(m.Message)
			}
		}
	}
}

// longestSignature is the length up to which a name in a message keeps its parameters, which a link error is often about.
const longestSignature = 100

func withReadableNames(message string) string {
	var out strings.Builder
	for message += " "; message != " "; {
		end := max(strings.IndexAny(message, "'` ,."), 1)
		word := names.Full(message[:end])
		if len(word) > longestSignature && word != message[:end] {
			word = names.Shorten(word)
		}
		out.WriteString(word)
		message = message[end:]
	}
	return out.String()
}

// Needs returns what a block of a kernel takes from an SM.
func Needs(k *Function, block int) occupancy.Query {
	q := occupancy.Query{
		Arch: k.Arch, Registers: value(k.Registers), Shared: value(k.Shared), Block: cmp.Or(k.Threads, block), Barriers: value(k.Barriers),
		Spills: value(k.SpillStores)+value(k.SpillLoads) > 0,
	}
	if n := len(k.Fields); n > 0 && k.Fields[n-1].Name == reservedField {
		q.Shared -= reservedBytes
	}
	return q
}

// Failed reports whether a log holds an error.
func Failed(log *Log) bool { return Cause(log) != nil }

// Cause returns the error that is most likely the cause of the others, or nil.
func Cause(log *Log) *Message {
	var first *Message
	for _, messages := range [][]Message{log.Messages, log.OtherMessages} {
		for i := range messages {
			m := &messages[i]
			if isError(m) && (first == nil || m.Line < first.Line && m.Source != "" || isSequel(first) && !isSequel(m)) {
				first = m
			}
		}
	}
	return first
}

func isError(m *Message) bool {
	return m.Severity == diagnostic.Error || m.Severity == diagnostic.Fatal
}

// Each visits every function of a log with the kernel that it was compiled for: itself for a
// kernel, and nil for a device function on its own.
func Each(log *Log, visit func(f *Function, k *Kernel)) {
	for i := range log.Kernels {
		k := &log.Kernels[i]
		visit(&k.Function, k)
		for j := range k.Functions {
			visit(&k.Functions[j], k)
		}
	}
	for i := range log.Functions {
		visit(&log.Functions[i], nil)
	}
}

func value(figure *int) int {
	if figure == nil {
		return 0
	}
	return *figure
}

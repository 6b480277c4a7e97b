package buildlog

import (
	"slices"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
)

// A sign is words that show that a build failed, and where in a line they must stand to mean that.
type sign struct {
	stands           func(before, after string) bool
	explanation, try string
	words            []string
}

// sequel explains the errors that only follow from another.
const sequel = "The build stopped because a command failed. That command's own message, if it gave one, is nearby."

func isSequel(m *Message) bool { return m.Explanation == sequel }

// The first match wins.
var signs = []sign{
	{endsProgram, stopped, afterStop,
		[]string{"Killed", "killed", "Terminated", "terminated", "Hangup", "time limit exceeded", "size limit exceeded", "^C"}},
	{anywhere, stopped, afterStop, []string{"terminated by signal ", "exceeded the maximum execution time"}},
	{endsProgram, crashed, afterCrash,
		[]string{"Segmentation fault", "segmentation fault", "Aborted", "Abort trap", "Bus error", "Illegal instruction", "Floating point exception"}},
	{anywhere, crashed, afterCrash,
		[]string{"(core dumped)", "internal compiler error", "Internal Compiler Error", "PLEASE submit a bug report", "terminate called ", "LLVM ERROR:"}},
	{opens, crashed, afterCrash, []string{"LLVM ERROR"}},
	{anywhere, "The machine ran out of memory or disk space.", "Build fewer files at once, and check that the temporary folder has room.",
		[]string{"No space left on device", "Disk quota exceeded", "Cannot allocate memory", "memory exhausted", "out of memory allocating", "Out of memory: Kill", "oom-kill", "Reason: OOMKilled"}},
	{namesTool, "A program that the build needs could not be started.", "Install it, or put its folder on PATH.",
		[]string{": not found", "' not found", "No such file or directory: ", ": command not found", ": Command not found", "command not found: ", ": No such file or directory", ": Permission denied", " is not recognized as ", ": error while loading"}},
	{anywhere, "The host linker found no definition of this symbol or library.", "Add the object or library that has it to the link; the CUDA runtime is -lcudart. For __cudaRegisterLinkedBinary, link with nvcc or add its -dlink step.",
		[]string{"undefined reference to ", "Undefined symbols for architecture", "ld: cannot find "}},
	{anywhere, "Two objects define the same symbol, usually from a header.", "Mark it inline or static, or define it in one file.", []string{": multiple definition of "}},
	{opens, "", "", []string{"CMake Error", "Catastrophic error", "fatal error: ", "ninja: fatal: "}},
	{opens, sequel, "", []string{"FAILED: ", "error: ", "Error: ", "ERROR: ", "##[error]", "Build FAILED", "BUILD FAILED", "RuntimeError: ", "Traceback (most recent call last)"}},
	{anywhere, sequel, "", []string{"ninja: build stopped: ", "scons: *** ", "Configuring incomplete, errors occurred", " detected in the compilation of ", "compilation terminated.", "not remade because of errors"}},
	{givesStatus, sequel, "", []string{"exit code", "exit status", "exited with code", "exited with status"}},
}

const (
	stopped    = "A program was stopped from outside, most often because memory or time ran out."
	afterStop  = "Build fewer files at once, or allow the job more memory or time."
	crashed    = "A program of the build crashed."
	afterCrash = "Run the command again with nvcc -v to see which step it was. Try fewer files at once, or another toolkit version."
)

func anywhere(_, _ string) bool { return true }

// opens reports whether only a prefix, such as a time or a job, stands before the words, and no count after them.
func opens(before, after string) bool {
	before = strings.TrimRight(before, " \t")
	isPrefix := before == "" || isDigit(before[len(before)-1]) || hasAnySuffix(before, ":", "|", ">", "]", ")", `:"`, `: "`) ||
		strings.HasSuffix(before, "Z") && strings.Contains(lastWord(before), ":")
	return isPrefix && (after == "" || !isDigit(after[0]))
}

// endsProgram reports whether the words stand as a shell reports a signal: alone, or set off from the command.
func endsProgram(before, after string) bool {
	before = strings.TrimSuffix(strings.TrimSuffix(before, "CPU "), "File ")
	before = strings.TrimRight(before, "+- ") // a job's mark, as in "[1]+"
	after = strings.TrimRight(after, " |")
	return opens(before, "") && (after == "" || strings.HasPrefix(after, "  ") || strings.HasPrefix(after, " (core") || len(after) <= len(": 11") && strings.HasPrefix(after, ": ") && after != ": 0")
}

// namesTool tells a missing compiler from a missing git or ccache, which builds go on without.
func namesTool(before, after string) bool {
	if hasAnySuffix(before, "sh: ", "sh:1: ", "[Errno 2] ") {
		before = after
	}
	program := strings.Trim(before[strings.LastIndexAny(before, ` /\`)+1:], `'"`)
	// A name may have a target and a version, as x86_64-linux-gnu-g++-12 does.
	program = strings.TrimRight(strings.TrimSuffix(program, ".exe"), digits+".-")
	return !strings.Contains(before, "-- ") && slices.Contains([]string{
		"nvcc", "ptxas", "nvlink", "cicc", "cudafe++", "fatbinary", "cuobjdump", "make", "cmake", "ninja", "gcc", "g++", "cc", "c++", "clang", "clang++", "cl", "ld",
	}, program[strings.LastIndexByte(program, '-')+1:])
}

func givesStatus(_, after string) bool {
	status, err := strconv.Atoi(strings.Trim(after, ":.) "))
	return err == nil && status != 0
}

// isHarmless reports whether a line says itself that the build goes on, or only quotes its words.
func isHarmless(line, before string) bool {
	before = strings.ToLower(before)
	return hasAnySuffix(line, "(ignored)", "ignored.") || strings.Contains(line, "pip's dependency resolver") ||
		strings.Contains(before, "warning:") || strings.Contains(before, "note:") || strings.Contains(before, "echo ") ||
		strings.Count(before, `"`)%2 == 1 && !strings.Contains(before, `{"`)
}

func isFailure(line string) bool {
	m, found := findOther(line)
	return found && isError(&m)
}

// findOther reads an error of a compiler, a build tool or the shell, or a warning about CUDA source.
func findOther(line string) (Message, bool) {
	if m, found := findDiagnostic(line); found {
		return m, isError(&m) || hasAnySuffix(m.Source, ".cu", ".cuh")
	}
	if before, text, found := strings.Cut(line, ": *** "); found && strings.Contains(before, "make") {
		m := Message{Severity: diagnostic.Error, Tool: "make", Message: strings.TrimSpace(text), Explanation: sequel}
		return m, !isHarmless(line, before) && !strings.HasPrefix(text, "Warning")
	}
	for _, s := range signs {
		for _, words := range s.words {
			if before, after, found := strings.Cut(line, words); found && s.stands(before, after) && !isHarmless(line, before) {
				text := withoutPrefix(before) + words + after
				if strings.EqualFold(words, "error: ") {
					text = after
				}
				return Message{Severity: diagnostic.Error, Message: text, Explanation: s.explanation, Try: s.try}, true
			}
		}
	}
	return Message{}, false
}

// withoutPrefix drops the times, numbers and marks that a text starts with.
func withoutPrefix(text string) string {
	for {
		text = strings.TrimLeft(text, " \t")
		word, rest, found := strings.Cut(text, " ")
		if !found || strings.Trim(word, digits+"TZ:.-#>|=[]") != "" || strings.HasPrefix(rest, "error") {
			return text
		}
		text = rest
	}
}

// findDiagnostic reads a compiler's "PLACE: error CODE: TEXT".
func findDiagnostic(line string) (Message, bool) {
	for _, mark := range [...]string{": error", ": fatal error", ": catastrophic error", ": warning"} {
		before, after, found := strings.Cut(line, mark)
		code, text, hasText := strings.Cut(after, ": ")
		if !found || !hasText || len(code) > 12 || code != "" && (code[0] != ' ' || code != " " && !strings.ContainsAny(code, digits)) || strings.Contains(before, ": warning") {
			continue
		}
		m := Message{Severity: diagnostic.Error, Message: strings.TrimSpace(text)}
		m.Source, m.SourceLine = readPlace(before)
		if code != "" && code != " " {
			m.Message = strings.TrimSpace(code) + ": " + m.Message
		}
		if strings.HasPrefix(code, " MSB") {
			m.Source, m.SourceLine, m.Tool, m.Explanation = "", 0, "MSBuild", sequel
		} else if m.Source != "" {
			m.Explanation = "This is about the source code, which a compiler reads before ptxas sees any PTX."
		}
		if mark == ": warning" {
			m.Severity = diagnostic.Warning
		}
		return m, true
	}
	return Message{}, false
}

// readPlace reads "FILE(12)", "FILE(12,5)", "FILE:12" or "FILE:12:5" from the end of text.
func readPlace(text string) (file string, line int) {
	text = strings.TrimSpace(text)
	file = strings.TrimRight(text, digits+"(),:")
	number := strings.TrimLeft(text[len(file):], "(:")
	line, err := strconv.Atoi(number[:len(number)-len(trimDigits(number))])
	if err != nil || !strings.Contains(file, ".") {
		return "", 0
	}
	return file[strings.LastIndexAny(file, " >")+1:], line
}

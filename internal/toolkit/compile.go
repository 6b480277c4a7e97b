package toolkit

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// SourceName is what the compiler calls the source, in its messages and in the PTX's .file directive.
const SourceName = "kernel.cu"

// Choice is a compiler flag that a caller may ask for.
type Choice struct {
	Flag  string `json:"flag"`
	Label string `json:"label"`
}

const debugFlag = "--device-debug"

// compilerFlags are spelt so that nvcc and NVRTC both take them.
var compilerFlags = []Choice{
	{"--use_fast_math", "Fast math"},
	{"--fmad=false", "No fused multiply-add"},
	{debugFlag, "Debug code (-G)"},
	{"--std=c++20", "C++20"},
}

// Compilation is what a compiler made of CUDA source.
type Compilation struct {
	OK          bool      `json:"ok"`
	Compiler    string    `json:"compiler"`
	Log         string    `json:"log"`
	Diagnostics []Message `json:"diagnostics"`
	PTX         string    `json:"ptx"`
}

// Message is an error or a warning about a line of the source.
type Message struct {
	Severity string `json:"severity"`
	Line     int    `json:"line"`
	Message  string `json:"message"`
}

// Compile turns CUDA source into PTX with line information, through nvcc or else NVRTC.
// Source that the compiler refuses is no error: the log says why.
func Compile(ctx context.Context, source, arch string, flags []string) (*Compilation, error) {
	args, err := compilerArgs(arch, flags)
	if err != nil {
		return nil, err
	}
	compile := compileWithNVCC
	if _, missing := Find("nvcc"); missing != nil {
		compile = compileWithNVRTC
	}
	result, err := compile(ctx, source, args)
	if err != nil {
		return nil, err
	}
	result.Diagnostics = readMessages(result.Log)
	return result, nil
}

func compileWithNVCC(ctx context.Context, source string, args []string) (*Compilation, error) {
	return inScratch(SourceName, strings.NewReader(source), func(dir string) (*Compilation, error) {
		compiled, err := run(ctx, dir, "nvcc", append(args, "--ptx", "--output-file=-", SourceName)...)
		if err != nil {
			return nil, err
		}
		result := &Compilation{OK: compiled.ok, Compiler: "nvcc", Log: withBareName(compiled.stderr)}
		if compiled.ok {
			result.PTX = withBareName(compiled.stdout)
		} else {
			result.Log += compiled.stdout
		}
		return result, nil
	})
}

func compilerArgs(arch string, flags []string) ([]string, error) {
	if err := checkArch(arch); err != nil {
		return nil, err
	}
	args := []string{"--gpu-architecture=" + strings.Replace(arch, "sm_", "compute_", 1)}
	for _, flag := range flags {
		if !slices.ContainsFunc(compilerFlags, func(c Choice) bool { return c.Flag == flag }) {
			return nil, fmt.Errorf("%.40q is not among the compiler flags that can be asked for", flag)
		}
		if !slices.Contains(args, flag) {
			args = append(args, flag)
		}
	}
	if !slices.Contains(args, debugFlag) {
		args = append(args, "--generate-line-info")
	}
	return args, nil
}

// NVIDIA's front end writes kernel.cu(2), and the host's preprocessor kernel.cu:2:10.
var messagePattern = regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(SourceName) + `[(:](\d+)[\d:)]* [a-z ]*(error|warning)[^:\n]*: ([^\r\n]*)`)

func readMessages(log string) []Message {
	const most = 200
	messages := []Message{}
	for _, match := range messagePattern.FindAllStringSubmatch(log, most) {
		line, _ := strconv.Atoi(match[1])
		messages = append(messages, Message{match[2], line, match[3]})
	}
	return messages
}

var sourcePathPattern = regexp.MustCompile(`(?m)(^|")[^"\n]*[/\\](` + regexp.QuoteMeta(SourceName) + `["(:])`)

// withBareName drops the scratch directory from each mention of the source.
func withBareName(text string) string { return sourcePathPattern.ReplaceAllString(text, "$1$2") }

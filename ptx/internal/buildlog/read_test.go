package buildlog

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite testdata/snapshot.txt")

// sketch writes what a log holds in a line for each function and message.
func sketch(log *Log) string {
	var out strings.Builder
	Each(log, func(f *Function, k *Kernel) {
		if !(entry{f, k}).isKernel() {
			out.WriteString("func ")
		}
		out.WriteString(strings.Join(strings.Fields(f.Name+" "+f.Arch+" "+f.Output), " "))
		for i, figure := range []*int{f.Registers, f.StackFrame, f.SpillStores, f.SpillLoads, f.TotalStack, f.Shared} {
			if figure != nil {
				fmt.Fprintf(&out, " %s=%d", []string{"regs", "frame", "stores", "loads", "stack", "shared"}[i], *figure)
			}
		}
		if f.Uncertain {
			out.WriteString(" ?")
		}
		out.WriteString("\n")
	})
	for _, m := range log.Messages {
		fmt.Fprintf(&out, "%s: %s\n", m.Severity, m.Message)
	}
	for _, m := range log.OtherMessages {
		fmt.Fprintf(&out, "other %s:%d %s: %s\n", m.Source, m.SourceLine, m.Severity, m.Message)
	}
	return out.String()
}

func testLogs(t testing.TB) (files, texts []string) {
	files, err := filepath.Glob("testdata/*.log")
	if err != nil || len(files) == 0 {
		t.Fatal("no logs in testdata", err)
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, string(data))
	}
	return files, texts
}

func TestSnapshot(t *testing.T) {
	var got strings.Builder
	files, texts := testLogs(t)
	for i, text := range texts {
		log := Read(text, 0)
		fmt.Fprintf(&got, "== %s\n%s", filepath.Base(files[i]), sketch(log))
		for _, m := range log.Messages {
			if m.Try == "" || strings.Contains(m.Explanation, "does not know") {
				t.Errorf("%s: no explanation of %q", files[i], m.Message)
			}
		}
	}
	if *update {
		if err := os.WriteFile("testdata/snapshot.txt", []byte(got.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile("testdata/snapshot.txt"); err != nil || got.String() != string(want) {
		t.Errorf("the logs read differently (%v); run go test -update and look at the diff", err)
	}
}

func entryLine(name, arch string) string {
	return fmt.Sprintf("ptxas info    : Compiling entry function '%s' for '%s'\n", name, arch)
}

func frameLines(name string, frame, stores, loads int) string {
	return fmt.Sprintf("ptxas info    : Function properties for %s\n    %d bytes stack frame, %d bytes spill stores, %d bytes spill loads\n", name, frame, stores, loads)
}

func usageLine(registers int) string {
	return fmt.Sprintf("ptxas info    : Used %d registers, 64 bytes smem, 360 bytes cmem[0]\n", registers)
}

func kernelLines(name, arch string, registers, spills int) string {
	return entryLine(name, arch) + frameLines(name, spills, spills, spills) + usageLine(registers)
}

func TestWrappedLogsReadAlike(t *testing.T) {
	plain := kernelLines("a", "sm_80", 40, 8) + frameLines("f", 16, 4, 12) + "ptxas warning : Watch out\n" + kernelLines("b", "sm_90", 20, 0)
	want := sketch(Read(plain, 0))
	if strings.Count(want, "\n") != 4 {
		t.Fatalf("the plain log reads as\n%s", want)
	}
	quoted, _ := json.Marshal(plain)
	wrapped := map[string]string{
		"JSON":       `{"stderr": ` + string(quoted) + "}",
		"repr":       "b'" + strings.NewReplacer("\n", `\n`, "'", `\'`).Replace(plain) + "'",
		"one line":   strings.Join(strings.Fields(plain), " "),
		"CR":         strings.ReplaceAll(plain, "\n", "\r"),
		"no-break":   strings.ReplaceAll(plain, " ", "\u00a0"),
		"HTML":       strings.NewReplacer("\n", "<br>", "'", "&#39;").Replace(plain),
		"old colons": strings.ReplaceAll(plain, "ptxas ", "1>ptxas : "),
		"mailer":     strings.NewReplacer("' for ", "' for\n", " spill loads", "\nspill loads", "registers, ", "registers,\n", "properties for ", "properties for\n").Replace(plain),
	}
	wrapped["old colons"] = strings.ReplaceAll(wrapped["old colons"], "\n    ", "\n1>    ")
	for _, layout := range []string{
		"%3d  %s", "%d:%s", "%d> %s", "| %d | %s |", "[%d] %s", "[12:00:%02d] %s", "[%d.104s] %s", "build\tRun make\t2025-03-11T09:14:%02d.1Z %s",
		"web-1  | %d %s", "(Worker pid=77) INFO 09:14:%02d [jit.py:3] %s", "[rank3]: %d %s", "Mar 11 09:14:%02d host make[812]: %s",
		"%d %s (TaskId:41)", `%d %s [C:\dev\new\k.vcxproj]`, "%d\n%s\n|\n",
	} {
		for i, line := range strings.Split(plain, "\n") {
			if layout == "%d> %s" {
				i = 0 // MSBuild's job
			}
			wrapped[layout] += fmt.Sprintf(layout+"\n", i+1, line)
		}
	}
	for name, text := range wrapped {
		if got := sketch(Read(text, 0)); got != want {
			t.Errorf("%q: got\n%swant\n%s", name, got, want)
		}
	}
}

func TestFiguresFindTheirKernel(t *testing.T) {
	a, b := entryLine("a", "sm_80"), entryLine("b", "sm_80")
	for name, c := range map[string]struct{ log, want string }{
		"in step": {
			a + b + frameLines("a", 1, 0, 0) + frameLines("b", 2, 0, 0) + usageLine(10) + usageLine(20),
			"a sm_80 regs=10 frame=1 stores=0 loads=0 shared=64 ?\nb sm_80 regs=20 frame=2 stores=0 loads=0 shared=64 ?\n",
		},
		"overtaken": {
			a + b + frameLines("b", 2, 0, 0) + usageLine(20) + frameLines("a", 1, 0, 0) + usageLine(10),
			"a sm_80 regs=10 frame=1 stores=0 loads=0 shared=64\nb sm_80 regs=20 frame=2 stores=0 loads=0 shared=64\n",
		},
		"one never finishes": {
			a + frameLines("a", 1, 0, 0) + kernelLines("b", "sm_80", 20, 0),
			"a sm_80 frame=1 stores=0 loads=0\nb sm_80 regs=20 frame=0 stores=0 loads=0 shared=64\n",
		},
		"frames filtered out": {
			a + "ptxas info : Function properties for a\n" + usageLine(10) + "ptxas info : Function properties for f\n" + kernelLines("b", "sm_80", 20, 4),
			"a sm_80 regs=10 shared=64\nfunc f sm_80\nb sm_80 regs=20 frame=4 stores=4 loads=4 shared=64\n",
		},
		"two architectures at once": {
			a + entryLine("a", "sm_90") + frameLines("a", 1, 0, 0) + usageLine(10) + frameLines("a", 2, 0, 0) + usageLine(20),
			"a sm_80 regs=10 frame=1 stores=0 loads=0 shared=64 ?\na sm_90 regs=20 frame=2 stores=0 loads=0 shared=64 ?\n",
		},
		"jobs and bare carriage returns": {
			strings.ReplaceAll("1>"+a+"2>"+b+"2>"+usageLine(20)+"1>"+usageLine(10), "\n", "\r"),
			"a sm_80 regs=10 shared=64\nb sm_80 regs=20 shared=64\n",
		},
		"jobs named by package and step": {
			"[x:make] " + a + "[y:make] " + b + "[y:make] " + usageLine(20) + "[x:make] " + usageLine(10),
			"a sm_80 regs=10 shared=64\nb sm_80 regs=20 shared=64\n",
		},
		"lines of JSON": {
			`{"msg":"ptxas info : Compiling entry function \u0027a\u0027 for \u0027sm_80\u0027","job":1}` + "\n" +
				`{"msg":"ptxas info : Used 10 registers, 64 bytes smem" ,"job":1}`,
			"a sm_80 regs=10 shared=64\n",
		},
		"named jobs": {
			"[x] " + a + "[y] " + b + "[y] " + usageLine(20) + "[x] " + usageLine(10),
			"a sm_80 regs=10 shared=64\nb sm_80 regs=20 shared=64\n",
		},
		"a prefix on the first line only": {
			"[error] " + a + usageLine(10), "a sm_80 regs=10 shared=64\n",
		},
	} {
		if got := sketch(Read(c.log, 0)); got != c.want {
			t.Errorf("%s: got\n%swant\n%s", name, got, c.want)
		}
	}
}

func TestUnknownFieldsAndLinesAreKept(t *testing.T) {
	k := Read("\n"+entryLine("k", "sm_130")+frameLines("k", 0, 0, 0)+"ptxas info : Used 9 registers, 512 bytes tmem, 3 gadgets, cooperative\n", 0).Kernels[0]
	if got, want := fmt.Sprint(k.Line, k.FrameLine, k.UsageLine, k.Fields), "2 4 5 [{tmem 512 bytes 5} {gadgets 3 5} {cooperative  5}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if k.Occupancy != nil {
		t.Error("an unknown architecture has an occupancy")
	}
}

func TestDumpedSharedMemoryIsReservedOnce(t *testing.T) {
	k := Read("arch = sm_90\n Function k:\n  REG:28 STACK:0 SHARED:1280 CONSTANT[0]:540\n", 0).Kernels[0]
	if got := Needs(&k.Function, 32).Shared; got != 256 || *k.Shared != 1280 {
		t.Errorf("needs %d of %d bytes, want 256 of 1280", got, *k.Shared)
	}
}

func TestMessagesAreExplained(t *testing.T) {
	for _, c := range []struct {
		line, function string
		sourceLine     int
		says           string
	}{
		{"ptxas fatal   : More than 128 textures used in entry function 'trace'", "trace", 0, "the 128 slots"},
		{"ptxas error   : Entry function 'k' uses too much shared data (0xdac0 bytes, 0xc000 max)", "k", 0, "56000 bytes, and a block may declare 49152"},
		{`ptxas C:\My Code\k.ptx, line 9; error   : Feature 'redux' requires .target sm_80 or higher`, "", 9, "first came with sm_80"},
		{"ptxas info    : (C7514) Potential Performance Loss: wgmma.mma_async instructions are serialized due to non wgmma instructions reading accumulator registers of  a wgmma between start and end of the pipeline stage in the function 'mm' in line 77", "mm", 77, "reads the accumulators"},
		{"ptxas info    : (C7519) warpgroup.arrive is injected in around line 412 by compiler to allow use of registers in GMMA in function 'mm'", "mm", 412, "added one"},
		{"ptxas info    : (C7599) Something new", "", 0, "slower code"},
		{"ptxas warning : Value of threads per SM for entry k is out of range. .minnctapersm will be ignored", "k", 0, "launch bounds"},
		{"nvlink error   : Undefined reference to '_Z1fv' in 'a.o' (target: sm_80)", "", 0, "No object"},
		{"error   : Binary format for key='0' is not recognized", "", 0, "does not know this error"},
	} {
		messages := Read(c.line, 0).Messages
		if len(messages) != 1 {
			t.Fatalf("%s: got %d messages", c.line, len(messages))
		}
		if m := messages[0]; m.Function != c.function || m.SourceLine != c.sourceLine || !strings.Contains(m.Explanation, c.says) {
			t.Errorf("%s: got %+v", c.line, m)
		}
	}
}

func TestACompilerErrorIsTheVerdict(t *testing.T) {
	log := Read("In file k.h:3:1: warning: unused\nsrc/k.cu(12): error: identifier \"x\" is undefined\nmake[2]: *** [k.o] Error 2\n", 0)
	if got, want := sketch(log), "other src/k.cu:12 error: identifier \"x\" is undefined\nother :0 error: [k.o] Error 2\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if s := Summarize(log); !s.Failed || !strings.Contains(s.Verdict, "is undefined") {
		t.Errorf("got %+v", s)
	}
}

func TestNamesInMessagesAreMadeReadable(t *testing.T) {
	for message, want := range map[string]string{
		"reference to '_Z1fPi' in 'a_Z1f.o'": "reference to 'f(int*)' in 'a_Z1f.o'",
		"for entry _Z1kv, and _Z1gv":         "for entry k(), and g()",
		" _Z_ ":                              " _Z_ ",
	} {
		if got := withReadableNames(message); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	_, texts := testLogs(f)
	for _, text := range texts {
		f.Add(text[:min(len(text), 900)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		log, lines := Read(text, 0), strings.Count(text, "\n")+1
		Each(log, func(f *Function, _ *Kernel) {
			if f.Line < 1 || max(f.Line, f.FrameLine, f.UsageLine) > lines {
				t.Errorf("%+v is outside the %d lines", f, lines)
			}
		})
		if s := Summarize(log); s.Verdict == "" {
			t.Error("no verdict")
		}
		if c := Compare(log, Read(text, 0)); len(c.Changes)+len(c.NewMessages)+len(c.GoneMessages) > 0 {
			t.Errorf("the log differs from itself: %+v", c)
		}
	})
}

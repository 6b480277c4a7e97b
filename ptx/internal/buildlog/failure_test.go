package buildlog

import (
	"fmt"
	"strings"
	"testing"
)

var goodLog = "ptxas info    : 0 bytes gmem\n" + kernelLines("k", "sm_80", 32, 0)

var linePrefixes = []string{"", "#8 12.41 ", "2025-03-11T09:14:07.1Z ", "3>  ", "web-1  | ", "[rank0]: "}

func TestBuildsThatDied(t *testing.T) {
	for line := range strings.Lines(`Killed
Killed: 9
/bin/sh: line 1:  4242 Killed                  nvcc -c a.cu
zsh: killed     nvcc -c a.cu
Terminated
Segmentation fault
Segmentation fault (core dumped)
Aborted (core dumped)
Bus error
CPU time limit exceeded
/bin/sh: 1: nvcc: not found
nvcc: not found
bash: nvcc: command not found
zsh: command not found: nvcc
bash: /usr/local/cuda/bin/nvcc: No such file or directory
'nvcc' is not recognized as an internal or external command,
cicc: error while loading shared libraries: libnvvm.so.4: cannot open shared object file
LLVM ERROR: out of memory
CMake Error at CMakeLists.txt:12 (add_library):
nvcc error   : 'cicc' died due to signal 9 (Kill signal)
c++: fatal error: Killed signal terminated program cc1plus
cc1plus: out of memory allocating 65536 bytes
virtual memory exhausted: Cannot allocate memory
terminate called after throwing an instance of 'std::bad_alloc'
main.cu:(.text+0x1f): undefined reference to 'launch(float*)'
/usr/bin/ld: cannot find -lcudart
FAILED: a.o
ninja: build stopped: interrupted by user.
gmake[2]: *** [a.o] Killed
1 error detected in the compilation of "a.cu".
error: command '/usr/bin/nvcc' failed
##[error]The operation was canceled.
ERROR: Job failed: execution took longer than 1h0m0s
builder exited with code 137
[1]+  Killed                  nvcc -c a.cu
Command terminated by signal 9
^C
The job running on runner X has exceeded the maximum execution time of 360 minutes.
sh: 1: nvcc-12.4: not found
/bin/sh: 1: x86_64-linux-gnu-g++-12: not found
Command 'nvcc' not found, but can be installed with:
FileNotFoundError: [Errno 2] No such file or directory: 'nvcc'
RuntimeError: Error building extension 'fused'
-- Configuring incomplete, errors occurred!
`) {
		for _, prefix := range linePrefixes {
			for _, before := range []string{goodLog, goodLog + "ptxas info    : Compiling entry function 'cut\n"} {
				if s := Summarize(Read(before+prefix+line, 0)); !s.Failed {
					t.Errorf("%q: %s", prefix+line, s.Verdict)
				}
			}
		}
	}
}

func TestHarmlessWords(t *testing.T) {
	for line := range strings.Lines(`[ 50%] Building CUDA object src/Killed.cu.o
Killed 0 stale workers
Killed: 0
Test Segmentation fault handler passed
-- Looking for pthread_create - not found
-- clang: not found
/bin/sh: 1: git: not found
/bin/sh: 1: clang-format-15: not found
Press ^C to stop
fatal: not a git repository (or any of the parent directories): .git
make: [Makefile:9: clean] Error 1 (ignored)
rm: cannot remove 'a.o': No such file or directory
    0 Error(s)
Max Error: none
Error: 0.00001
FAILED: 0
suite: error handling: ok
nvcc -Werror all-warnings -c error.cu
a.cpp:3:1: warning: undefined reference to it: error: maybe
   12 |   puts("LLVM ERROR: undefined reference to x");
echo CMake Error
CMake Warning (dev) at CMakeLists.txt:3 (project):
ERROR: ld.so: object 'x.so' from LD_PRELOAD cannot be preloaded: ignored.
builder exited with code 0
Found ptxas
`) {
		for _, prefix := range linePrefixes {
			log := Read(goodLog+prefix+line, 0)
			if breaches := Check(log, Limits{new(32), new(0), new(0), log}); Failed(log) || len(breaches) > 0 {
				t.Errorf("%q: %s %v", prefix+line, Summarize(log).Verdict, breaches)
			}
		}
	}
}

func TestTheCauseIsNotItsSequel(t *testing.T) {
	s := Summarize(Read("FAILED: app\na.o:(.text+0x1f): undefined reference to `_Z1fv'\ncollect2: error: ld returned 1 exit status\n", 0))
	if !strings.HasSuffix(s.Verdict, "undefined reference to `f()'") {
		t.Error(s.Verdict)
	}
}

func TestNoGatePassesACutLog(t *testing.T) {
	whole := goodLog + entryLine("b", "sm_80") + frameLines("b", 0, 0, 0) + "ptxas info    : Used 20 registers, 48 bytes cumulative stack size\n"
	for _, limits := range []Limits{{Registers: new(99)}, {Spills: new(0)}, {Stack: new(99)}, {Baseline: Read(whole, 0)}} {
		for end := len(goodLog + "ptxas i"); end <= len(whole); end++ {
			looksWhole := hasAnySuffix(whole[:end], " register", " registers", " size", " size\n")
			if breaches := Check(Read(whole[:end], 0), limits); (len(breaches) == 0) != looksWhole {
				t.Errorf("cut after %q: %v", whole[end-20:end], breaches)
			}
		}
	}
}

func TestMissingFiguresAreBreaches(t *testing.T) {
	const dump = "arch = sm_80\n Function d:\n  REG:28 STACK:0 SHARED:0 CONSTANT[0]:540\n"
	const warned = "ptxas warning : Registers are spilled to local memory in function 'w', 4 bytes spill stores, 4 bytes spill loads\n"
	for _, c := range []struct {
		log    string
		limits Limits
		want   string
	}{
		{goodLog + dump, Limits{Spills: new(0)}, "[{7 d d (sm_80) has no figure for spills to check.}]"},
		{goodLog + dump, Limits{Registers: new(32), Stack: new(0)}, "[]"},
		{goodLog + dump + " Function e:\n", Limits{Registers: new(32)}, "[{9  The log breaks off here, so the rest of the build is not checked.}]"},
		{goodLog + warned, Limits{Registers: new(32)}, "[{6 w w has no figure for registers to check.}]"},
		{entryLine("k", "sm_80") + usageLine(9) + "ptxas info : Function properties for f\n", Limits{Registers: new(32)}, "[]"},
		{goodLog + "ptxas info : Function properties for f\n", Limits{Registers: new(32)}, "[{6  The log breaks off here, so the rest of the build is not checked.}]"},
		{goodLog + warned, Limits{Stack: new(0)}, "[{6 w w has no figure for stack to check.}]"},
		{goodLog + dump, Limits{Baseline: Read(kernelLines("d", "sm_80", 28, 0), 0)}, "[{7 d d (sm_80) has no figure for spills to compare.}]"},
		{kernelLines("d", "sm_80", 28, 0), Limits{Baseline: Read(strings.Replace(dump, "SHARED:0", "SHARED:64", 1), 0)}, "[]"},
		{"8 bytes stack frame, 8 bytes spill stores, 8 bytes spill loads\n" + goodLog, Limits{Spills: new(0)}, "[{1 (unnamed) (unnamed) has 8 bytes of spills; the limit is 0.}]"},
		{"Used 72 registers", Limits{Registers: new(64)}, "[{1 (unnamed) (unnamed) has 72 registers; the limit is 64.}]"},
		{entryLine("k", "sm_80") + "0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n", Limits{Spills: new(0)}, "[]"},
	} {
		if got := fmt.Sprint(Check(Read(c.log, 0), c.limits)); got != c.want {
			t.Errorf("%sgot %s, want %s", c.log, got, c.want)
		}
	}
}

func TestHardWrappedLogsReadAlike(t *testing.T) {
	const name = "_ZN7shallow6detail12flux_stencilIdLi32ELi8EEEvPKT_PS2_NS_4GridEN6thrust10device_ptrIfEE"
	plain := "ptxas error   : Entry function '" + name + "' uses too much shared data (0xff00 bytes, 0xc000 max)\n" + entryLine(name, "sm_80") + frameLines(name, 172, 168, 184) +
		"ptxas info    : Used 128 registers, used 1 barriers, 272 bytes cumulative stack size, 65280 bytes smem\nDone\n" +
		frameLines(name+"f", 16, 4, 12) + kernelLines("b", "sm_90", 20, 0) + "make: *** [a.o] Error 255\n"
	want := sketch(Read(plain, 0))
	for _, margins := range [][2]string{{"", ""}, {"  >> 213    ", "            "}, {"> ", "> "}, {"09:14:07 ", "09:14:08 "}, {"09:14:07 ", ""}} {
		for width := 50; width <= 130; width++ {
			var wrapped strings.Builder
			for line := range strings.SplitSeq(plain, "\n") {
				for line = margins[0] + line; len(line) > width; line = margins[1] + line[width:] {
					wrapped.WriteString(line[:width] + "\n")
				}
				wrapped.WriteString(line + "\n")
			}
			if got := sketch(Read(wrapped.String(), 0)); got != want {
				t.Errorf("%q at %d: got\n%s", margins, width, got)
				break
			}
		}
	}
}

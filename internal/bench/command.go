//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// job is a kernel and a launch file.
type job struct{ name, ptx, launch string }

// jobs returns the launches of the corpus that match a pattern, each with the kernel beside it.
func (b *bench) jobs(pattern string) []job {
	jobs := jobsAt(filepath.Join(b.corpus, pattern))
	if len(jobs) == 0 {
		log.Fatalf("%s has no %s; the simulator's benchmarks need the recorded corpus", b.corpus, pattern)
	}
	return jobs
}

func jobsAt(pattern string) (jobs []job) {
	for _, path := range must(filepath.Glob(pattern)) {
		name, _, _ := strings.Cut(filepath.Base(path), ".")
		if name == "launch" {
			name = filepath.Base(filepath.Dir(path))
		}
		jobs = append(jobs, job{name, filepath.Join(filepath.Dir(path), "kernel.ptx"), path})
	}
	return jobs
}

func (b *bench) chosen(jobs []job) []job {
	return slices.DeleteFunc(jobs, func(j job) bool { return !b.kernels.MatchString(j.name) })
}

// bufferBytes returns the size of a launch's buffers, each of which must give its count.
func (j job) bufferBytes() (total float64) {
	var file struct {
		Buffers map[string]struct {
			Type  string
			Count float64
		}
	}
	must(0, json.Unmarshal(must(os.ReadFile(j.launch)), &file))
	for _, buffer := range file.Buffers {
		total += buffer.Count * must(strconv.ParseFloat(strings.TrimLeft(buffer.Type, "usbf"), 64)) / 8
	}
	return total
}

// repeated returns a job that does this one's launch several times, from a file in a folder.
func (j job) repeated(times int, folder string) job {
	var step map[string]json.RawMessage
	must(0, json.Unmarshal(must(os.ReadFile(j.launch)), &step))
	file := map[string]any{"version": step["version"], "buffers": step["buffers"]}
	delete(step, "version")
	delete(step, "buffers")
	file["steps"] = slices.Repeat([]any{step}, times)
	j.launch = filepath.Join(folder, j.name+".json")
	must(0, os.WriteFile(j.launch, must(json.Marshal(file)), 0o666))
	return j
}

// side is one way to run the jobs of a comparison.
type side struct {
	binary  string
	cores   int
	flags   []string
	doubled bool // two run at once, and each counts half the time
}

func (b *bench) bothBuilds(cores int, flags ...string) [2]side {
	return [2]side{{binary: b.builds[0], cores: cores, flags: flags}, {binary: b.builds[1], cores: cores, flags: flags}}
}

// cost is what a whole command took.
type cost struct{ milliseconds, peakBytes, threadInstructions float64 }

var finished = regexp.MustCompile(`Finished after (\d+) thread-instructions`)

func (s side) run(j job) cost {
	if s.doubled {
		s.doubled = false
		other := make(chan cost)
		go func() { other <- s.run(j) }()
		c := s.run(j)
		c.milliseconds = (c.milliseconds + (<-other).milliseconds) / 4
		return c
	}
	command := exec.Command(s.binary, append([]string{"run", j.ptx, "--launch", j.launch, "--max-instructions", "100000"}, s.flags...)...)
	command.Env = append(os.Environ(), fmt.Sprint("GOMAXPROCS=", s.cores))
	start := time.Now()
	output, err := command.CombinedOutput()
	elapsed, count := time.Since(start), finished.FindSubmatch(output)
	if count == nil { // a checker's finding does not matter here
		log.Fatalf("%s did not finish: %v\n%s", command, err, output)
	}
	peak := float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return cost{elapsed.Seconds() * 1000, peak, must(strconv.ParseFloat(string(count[1]), 64))}
}

// compareTimes runs each job on both sides in turn, and prints and returns the median times.
func compareTimes(jobs []job, sides [2]side, rounds int) (rows []row) {
	for _, j := range jobs {
		var times [2][]float64
		var last cost
		for range rounds {
			for i, s := range sides {
				last = s.run(j)
				times[i] = append(times[i], last.milliseconds)
			}
		}
		r := row{name: j.name, unit: "ms", figures: [2]float64{median(times[0]), median(times[1])}}
		r.note = fmt.Sprintf("%.0f to %.0f M thread-instructions/s", last.threadInstructions/r.figures[0]/1000, last.threadInstructions/r.figures[1]/1000)
		r.print()
		rows = append(rows, r)
	}
	return rows
}

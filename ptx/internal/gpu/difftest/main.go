// Difftest runs seeded random programs in the simulator and on a GPU, and reduces those on which the
// two disagree.
//
//	go run ./ptx/internal/gpu/difftest --count 5000 --out DIR
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/alecthomas/kong"

	"github.com/warpglass/warpglass/ptx/internal/gpu/runner"
)

type options struct {
	First   uint64        `help:"The first seed."`
	Count   uint64        `default:"5000" help:"How many programs to run."`
	Batch   uint64        `default:"100" help:"Programs to a process."`
	Reduce  int           `default:"2" help:"How many disagreements each process reduces."`
	Device  int           `help:"The GPU to use, counted from 0."`
	Timeout time.Duration `default:"30s" help:"The time limit of each program."`
	Out     string        `default:"." type:"existingdir" help:"Where digests.txt and disagreements.jsonl go."`
}

func main() {
	batchTask.TakeOver()
	var o options
	parsed := kong.Parse(&o, kong.Description("Run random programs in the simulator and on a GPU, and reduce those on which they disagree."))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	parsed.FatalIfErrorf(o.run(ctx))
}

func (o options) run(ctx context.Context) error {
	device, err := runner.Describe(ctx, o.Device)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%s, CUDA driver %s", device.Name, device.Driver)
	trials, failure := o.runBatches(ctx, name)
	counts := map[verdict]int{}
	digests, cases := []byte("# "+name+"\n"), []byte{}
	for _, t := range trials {
		counts[t.Verdict]++
		if t.Verdict != unfinished {
			digests = fmt.Appendf(digests, "%d %s\n", t.Seed, t.Digest)
		}
		if t.Verdict != agree {
			fmt.Printf("seed %d: %s: %s\n", t.Seed, t.Verdict, t.Detail)
		}
		if t.Case != nil {
			line, err := json.Marshal(t.Case)
			cases, failure = append(append(cases, line...), '\n'), errors.Join(failure, err)
		}
	}
	fmt.Printf("%s: %d programs; %d agree, %d agree only when ptxas does not optimise, %d disagree, and %d did not finish\n",
		name, len(trials), counts[agree], counts[miscompiled], counts[disagree], counts[unfinished])
	if counts[disagree]+counts[unfinished] > 0 {
		failure = errors.Join(failure, errors.New("some programs disagree or did not finish"))
	}
	return errors.Join(failure,
		os.WriteFile(filepath.Join(o.Out, "digests.txt"), digests, 0o644),
		os.WriteFile(filepath.Join(o.Out, "disagreements.jsonl"), cases, 0o644))
}

// runBatches keeps a process going on each core, since compiling takes far longer than running.
func (o options) runBatches(ctx context.Context, deviceName string) (trials []trial, failure error) {
	var (
		running sync.WaitGroup
		lock    sync.Mutex
		cores   = make(chan struct{}, runtime.NumCPU())
	)
	size := max(o.Batch, 1)
	for first := o.First; first < o.First+o.Count; first += size {
		cores <- struct{}{}
		running.Go(func() {
			defer func() { <-cores }()
			done, err := runAroundCrashes(ctx, batch{first, min(first+size, o.First+o.Count), o.Device, deviceName, o.Reduce, o.Timeout})
			lock.Lock()
			defer lock.Unlock()
			trials = append(trials, done...)
			if err != nil {
				failure = errors.Join(failure, fmt.Errorf("the batch from seed %d: %w", first, err))
			}
		})
	}
	running.Wait()
	slices.SortFunc(trials, func(a, b trial) int { return cmp.Compare(a.Seed, b.Seed) })
	return trials, failure
}

// runAroundCrashes loses only the one program on which the driver's compiler crashes or a kernel hangs.
func runAroundCrashes(ctx context.Context, b batch) ([]trial, error) {
	if b.First >= b.End {
		return nil, nil
	}
	trials, printed, err := batchTask.Run(ctx, b)
	started := strings.Fields(printed.Stdout.String())
	if err == nil || ctx.Err() != nil || len(started) == 0 {
		return trials, err
	}
	seed, parseErr := strconv.ParseUint(started[len(started)-1], 10, 64)
	if parseErr != nil {
		return trials, err
	}
	before, after := b, b
	before.End, after.First = seed, seed+1
	earlier, earlierErr := runAroundCrashes(ctx, before)
	later, laterErr := runAroundCrashes(ctx, after)
	return slices.Concat(earlier, []trial{{Seed: seed, Verdict: unfinished, Detail: err.Error()}}, later), errors.Join(earlierErr, laterErr)
}

package runner

import (
	"context"
	"errors"

	"github.com/warpglass/warpglass/internal/child"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/gpu/cuda"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
	"github.com/warpglass/warpglass/ptx/internal/text/source"
)

// PrintfBytes is the size of the device's buffer for printf. Past it, the oldest output is lost.
const PrintfBytes = 8 << 20

// Environment is what a process that compiles kernels should run with: a module from the driver's
// cache comes without the compiler's report.
var Environment = []string{"CUDA_CACHE_DISABLE=1"}

var (
	describeTask = child.Task[int, cuda.Info]{Name: "GPU survey", Do: describe}
	runTask      = child.Task[request, Reply]{Name: "GPU", Do: answer, Env: Environment}
)

func init() {
	describeTask.TakeOver()
	runTask.TakeOver()
}

// Settings choose the GPU and prepare it.
type Settings struct {
	Device      int
	StackBytes  int // per thread; zero leaves the driver's default
	Unoptimised bool
}

type request struct {
	Settings
	PTX    string
	Launch []byte
	Memory int64
}

// Reply is the outcome of a run in a child process.
type Reply struct {
	Outcome
	Device         cuda.Info
	Stdout, Stderr string
}

// Describe asks the driver about a GPU, from a child process.
func Describe(ctx context.Context, device int) (cuda.Info, error) {
	info, _, err := describeTask.Run(ctx, device)
	return info, err
}

func describe(ordinal int) (cuda.Info, error) {
	device, err := cuda.Open(ordinal)
	if err != nil {
		return cuda.Info{}, err
	}
	return device.Info, nil
}

// Isolated is Run in a child process, which is killed when ctx ends.
func Isolated(ctx context.Context, ptx string, l *launch.Launch, settings Settings) (Reply, error) {
	reply, printed, err := runTask.Run(ctx, request{settings, ptx, l.FormatInline(), 2*l.Size() + 1})
	reply.Stdout, reply.Stderr = printed.Stdout.String(), printed.Stderr.String()
	return reply, err
}

func answer(r request) (Reply, error) {
	device, err := cuda.Open(r.Device)
	if err != nil {
		return Reply{}, err
	}
	l, err := launch.Parse(r.Launch, launch.Options{Memory: r.Memory})
	if err != nil {
		return Reply{}, err
	}
	// Only the kernels' parameters are needed here. Whether the code is valid is for the driver to say.
	module, err := l.Module(syntax.Parse(source.Plain(r.PTX), &diagnostic.List{}))
	if err == nil {
		err = errors.Join(l.Check(module), device.Activate(PrintfBytes))
	}
	if err == nil && r.StackBytes > 0 {
		err = device.SetStack(r.StackBytes)
	}
	if err != nil {
		return Reply{}, err
	}
	device.Unoptimised = r.Unoptimised
	return Reply{Outcome: Run(device, module, r.PTX, l), Device: device.Info}, nil
}

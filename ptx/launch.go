package ptx

import (
	"fmt"

	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/run"
)

// InferredLaunch is a launch made up from a kernel's code: the Kernel's name, a Summary, the launch
// File, and Notes on what was assumed.
type InferredLaunch = run.Inferred

// InferLaunch makes up a small launch on which a kernel does visible work, and tries it in the
// simulator. If it finds none that runs without a fault, it returns its best and says so in a note.
func (d *Document) InferLaunch(kernel Ref) (*InferredLaunch, error) {
	return run.Infer(d.engine, kernel)
}

// EncodeNPY returns a buffer as a NumPy .npy file. NumPy has no bf16, so that is stored as uint16.
func EncodeNPY(buffer Buffer) ([]byte, error) {
	t, ok := launch.TypeNamed(buffer.Type)
	if !ok {
		return nil, fmt.Errorf("%q is not a buffer's type", buffer.Type)
	}
	array := launch.Array{Type: t, Shape: buffer.Shape, Data: buffer.Data}
	return array.NPY(), nil
}

// CheckBufferFile refuses a name whose ending shows that the file is neither .npy nor raw bytes.
func CheckBufferFile(name string) error { return launch.CheckFileName(name) }

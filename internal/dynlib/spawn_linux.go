//go:build !nogpu && (amd64 || arm64)

package dynlib

import (
	"cmp"
	"os"
	"syscall"

	"github.com/ebitengine/purego"
)

// opaque has room for a posix_spawn_file_actions_t or a posix_spawnattr_t.
type opaque [64]uint64

// Spawn starts a program with three standard streams, in a process group of its own. It goes through the
// C library, since that is where Nsight Compute learns of child processes. Go itself calls clone directly.
func Spawn(program string, env []string, streams []*os.File) (*os.Process, error) {
	const setProcessGroup = 2
	var c struct {
		InitActions    func(actions *opaque) int32                                                        `c:"posix_spawn_file_actions_init"`
		AddDuplicate   func(actions *opaque, from, to int32) int32                                        `c:"posix_spawn_file_actions_adddup2"`
		DestroyActions func(actions *opaque) int32                                                        `c:"posix_spawn_file_actions_destroy"`
		InitAttributes func(attributes *opaque) int32                                                     `c:"posix_spawnattr_init"`
		SetFlags       func(attributes *opaque, flags int16) int32                                        `c:"posix_spawnattr_setflags"`
		Spawn          func(pid *int32, path string, actions, attributes *opaque, args, env **byte) int32 `c:"posix_spawn"`
	}
	args, argsErr := syscall.SlicePtrFromStrings([]string{program})
	variables, envErr := syscall.SlicePtrFromStrings(env)
	if err := cmp.Or(argsErr, envErr, (&Library{"the C library", purego.RTLD_DEFAULT}).Bind(&c)); err != nil {
		return nil, err
	}
	var actions, attributes opaque
	failure := cmp.Or(c.InitActions(&actions), c.InitAttributes(&attributes), c.SetFlags(&attributes, setProcessGroup))
	defer c.DestroyActions(&actions)
	for i, stream := range streams {
		failure = cmp.Or(failure, c.AddDuplicate(&actions, int32(stream.Fd()), int32(i)))
	}
	var pid int32
	if failure == 0 {
		failure = c.Spawn(&pid, program, &actions, &attributes, &args[0], &variables[0])
	}
	if failure != 0 {
		return nil, &os.PathError{Op: "posix_spawn", Path: program, Err: syscall.Errno(failure)}
	}
	return os.FindProcess(int(pid))
}

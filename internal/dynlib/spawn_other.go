//go:build nogpu || !linux || !(amd64 || arm64)

package dynlib

import "os"

// Spawn starts a program with three standard streams.
func Spawn(program string, env []string, streams []*os.File) (*os.Process, error) {
	return os.StartProcess(program, []string{program}, &os.ProcAttr{Env: env, Files: streams})
}

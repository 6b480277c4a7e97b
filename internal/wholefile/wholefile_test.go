//go:build unix

package wholefile

import (
	"os"
	"syscall"
	"testing"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func holds(t *testing.T, path, want string, mode os.FileMode) {
	t.Helper()
	got, err := os.ReadFile(path)
	info, _ := os.Stat(path)
	if err != nil || string(got) != want || info.Mode() != mode {
		t.Errorf("%s holds %.20q (%v), and is %v", path, got, err, info)
	}
}

func TestAFailedWriteChangesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	var limit syscall.Rlimit
	check(t, os.WriteFile("old", []byte("mine"), 0o600), syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 8192, Max: limit.Max}))
	replacing, creating := Write("old", make([]byte, 50000)), Write("new", make([]byte, 50000))
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	if entries, _ := os.ReadDir("."); replacing == nil || creating == nil || len(entries) != 1 {
		t.Errorf("got %v and %v, and the folder holds %v", replacing, creating, entries)
	}
	holds(t, "old", "mine", 0o600)
}

func TestModesLinksAndPipesStay(t *testing.T) {
	t.Chdir(t.TempDir())
	defer syscall.Umask(syscall.Umask(0o027))
	check(t, os.WriteFile("old", nil, 0o700), os.Symlink("old", "link"), os.Symlink("later", "dangling"), syscall.Mkfifo("pipe", 0o600))
	piped := make(chan []byte)
	go func() { data, _ := os.ReadFile("pipe"); piped <- data }()
	for _, name := range []string{"link", "dangling", "new", "pipe"} {
		check(t, Write(name, []byte(name)))
	}
	holds(t, "old", "link", 0o700)
	holds(t, "later", "dangling", 0o640)
	holds(t, "new", "new", 0o640)
	if got := <-piped; string(got) != "pipe" {
		t.Errorf("the pipe gave %q", got)
	}
}

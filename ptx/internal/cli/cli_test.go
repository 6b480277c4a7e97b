package cli

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// outcome is what a call of the program gave. Output holds both streams.
type outcome struct {
	arguments              string
	status                 int
	stdout, stderr, output string
}

func call(input, arguments string) outcome {
	var stdout, stderr, output strings.Builder
	status := Main(strings.Fields(arguments), strings.NewReader(input), io.MultiWriter(&stdout, &output), io.MultiWriter(&stderr, &output))
	return outcome{arguments, status, stdout.String(), stderr.String(), output.String()}
}

// want checks the status, and that each part was printed, with any width of white space.
func (o outcome) want(t *testing.T, status int, parts ...string) outcome {
	t.Helper()
	if o.status != status {
		t.Errorf("%s: got status %d, want %d, with:\n%.3000s", o.arguments, o.status, status, o.output)
	}
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for _, part := range parts {
		if !strings.Contains(squeeze(o.output), squeeze(part)) {
			t.Errorf("%s: want %q in:\n%.3000s", o.arguments, part, o.output)
		}
	}
	return o
}

// commandCase is a call with its standard input, and what it must and must not print.
type commandCase struct {
	input, arguments string
	status           int
	want, unwanted   string
}

func (c commandCase) check(t *testing.T) {
	t.Helper()
	if got := call(c.input, c.arguments).want(t, c.status, c.want); c.unwanted != "" && strings.Contains(got.output, c.unwanted) {
		t.Errorf("%s: want no %q in:\n%.3000s", c.arguments, c.unwanted, got.output)
	}
}

// workAmong moves the test to a new folder that holds these files.
func workAmong(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestWrongCalls(t *testing.T) {
	workAmong(t, map[string]string{"k.ptx": scaleKernel})
	for arguments, want := range map[string]string{
		"run k.ptx --colour":                 "see warpglass run --help",
		"--colour":                           "see warpglass --help",
		"run k.ptx --launch=":                "--launch was given an empty name",
		"log - --baseline=":                  "--baseline was given an empty name",
		"site --output=":                     "--output was given an empty name",
		"run - -l -":                         "standard input",
		"report - --source -":                "standard input",
		"verify - --recorded -":              "standard input",
		"run k.ptx --out y=-":                "the name of a file",
		"run k.ptx --print-launch --out y=y": "runs nothing",
		"run k.ptx --module 2":               "no module 2",
	} {
		call(scaleKernel, arguments).want(t, statusMisuse, want)
	}
	for _, command := range []string{"inspect", "graph", "report", "diff k.ptx", "run", "gpu", "verify"} {
		call("", command+" k.ptx -k other").want(t, statusMisuse, `no function "other"`)
	}
}

func TestAnUnusableInputStillGivesJSON(t *testing.T) {
	workAmong(t, map[string]string{"k.ptx": scaleKernel, "prose.txt": "Nothing to see."})
	for _, arguments := range []string{
		"log k.ptx --json", "log k.ptx --format json", "graph prose.txt --json", "inspect prose.txt -k scale --json",
		"run prose.txt --json", "diff k.ptx prose.txt --json", "gpu prose.txt --json", "verify prose.txt --json",
	} {
		var document map[string]any
		if err := json.Unmarshal([]byte(call("", arguments).want(t, statusFailed).stdout), &document); err != nil || len(document) == 0 {
			t.Errorf("%s: got %v, %v", arguments, document, err)
		}
	}
}

package cli

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

// Scripts depend on these fields. Each paragraph of the file is a command and the fields that it prints.
func TestJSONFieldsStay(t *testing.T) {
	promised, err := os.ReadFile("testdata/json_fields.txt")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir("../../..")
	for paragraph := range strings.SplitSeq(string(promised), "\n\n") {
		command, fields, _ := strings.Cut(paragraph, "\n")
		var printed any
		if err := json.Unmarshal([]byte(call("", command+" --json").stdout), &printed); err != nil {
			t.Errorf("%s: %v", command, err)
		}
		for _, field := range strings.Fields(fields) {
			if !hasField(printed, field) {
				t.Errorf("%s prints no %s", command, field)
			}
		}
	}
}

// hasField follows a path such as "findings.line" through objects and lists.
func hasField(value any, path string) bool {
	if list, ok := value.([]any); ok {
		for _, item := range list {
			if hasField(item, path) {
				return true
			}
		}
	}
	object, _ := value.(map[string]any)
	name, rest, deeper := strings.Cut(path, ".")
	member, found := object[name]
	return found && (!deeper || hasField(member, rest))
}

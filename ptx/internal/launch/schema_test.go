package launch

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

func readDoc(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("../../../docs/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestSchemaAndManualHaveEveryField(t *testing.T) {
	type definition struct {
		Properties map[string]json.RawMessage
		Enum       []string
	}
	var schema struct {
		definition
		Defs map[string]definition `json:"$defs"`
	}
	if err := json.Unmarshal(readDoc(t, "launch.schema.json"), &schema); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(schema.Defs["type"].Enum, typeNames) {
		t.Errorf("the schema's types are %v", schema.Defs["type"].Enum)
	}
	schema.Defs["launch"] = schema.definition
	manual := string(readDoc(t, "launch-files.md"))
	for name, fields := range map[string][]string{
		"launch": launchFields, "step": stepFields, "buffer": bufferFields, "sequence": sequenceFields, "random": randomFields,
		"expect": expectFields, "tolerance": toleranceFields, "value": valueFields, "tensorMap": tensorMapFields,
		"im2col": im2colFields, "texture": textureFields, "surface": surfaceFields, "optix": optixFields, "optixBuffer": optixBufferFields,
	} {
		if got := slices.Sorted(maps.Keys(schema.Defs[name].Properties)); !slices.Equal(got, slices.Sorted(slices.Values(fields))) {
			t.Errorf("the schema gives %s the fields %v, the parser %v", name, got, fields)
		}
		for _, field := range fields {
			if !strings.Contains(manual, "`"+field+"`") && !strings.Contains(manual, `"`+field+`"`) {
				t.Errorf("the manual lacks the field %s of %s", field, name)
			}
		}
	}
}

func TestManualExamplesParse(t *testing.T) {
	examples := strings.Split(string(readDoc(t, "launch-files.md")), "```json\n")[1:]
	if len(examples) == 0 {
		t.Fatal("no examples")
	}
	for _, example := range examples {
		text, _, _ := strings.Cut(example, "```")
		mustParse(t, text, Options{})
	}
}

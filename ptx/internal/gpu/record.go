package gpu

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/warpglass/warpglass/ptx/internal/gpu/standalone"
	"github.com/warpglass/warpglass/ptx/internal/gpu/verify"
	"github.com/warpglass/warpglass/ptx/internal/launch"
)

// Case is a module, a launch and what a GPU did with them: the contents of kernel.ptx, launch.json
// and expected.json.
type Case struct {
	PTX      string `json:"ptx"`
	Launch   string `json:"launch"`
	Expected string `json:"expected"`
}

// recording is the shape of expected.json.
type recording struct {
	Device    string                       `json:"device"`
	Buffers   map[string]recordedBuffer    `json:"buffers"` // only those that changed
	Tolerance map[string]*launch.Tolerance `json:"tolerance,omitempty"`
	Stdout    *string                      `json:"stdout,omitempty"`
}

type recordedBuffer struct {
	Bytes []byte `json:"base64"`
}

func describeBuffer(b *launch.Buffer, content []byte) Buffer {
	const preview = 8
	buffer := Buffer{Type: b.Type.String(), Count: b.Count, Changed: b.Head != nil || !bytes.Equal(content, b.Bytes()), Bytes: content}
	for i := range int(min(b.Count, preview)) {
		buffer.First = append(buffer.First, b.Type.Text(b.Type.Get(content, i)))
	}
	return buffer
}

func deviceName(d *Device) string { return fmt.Sprintf("%s, CUDA driver %s", d.Name, d.Driver) }

func (j *job) record(result *Result, differences []verify.Difference) *Case {
	r := recording{Device: deviceName(result.Device), Buffers: map[string]recordedBuffer{}, Tolerance: map[string]*launch.Tolerance{}}
	for name, buffer := range result.Buffers {
		if buffer.Changed {
			r.Buffers[name] = recordedBuffer{buffer.Bytes}
		}
	}
	for _, d := range differences {
		if d.Tolerance != nil {
			r.Tolerance[d.Buffer] = d.Tolerance
		}
	}
	if result.Stdout != "" {
		r.Stdout = &result.Stdout
	}
	expected, _ := json.MarshalIndent(r, "", "  ") // strings, bytes and finite numbers always encode
	return &Case{standalone.Of(j.module, "").PTX, string(j.launch.FormatInline()), string(expected) + "\n"}
}

// replay reads an expected.json as what a GPU gave for the launch.
func (j *job) replay(expected []byte) (device string, observed verify.Observed, err error) {
	var r struct {
		recording
		Kernel, Steps any // which only a launch file has
	}
	if err := json.Unmarshal(bytes.TrimPrefix(expected, []byte("\ufeff")), &r); err != nil {
		return "", observed, fmt.Errorf("the recording cannot be read: %w", err)
	} else if r.Kernel != nil || r.Steps != nil {
		return "", observed, errors.New("the recording is a launch file; give the expected.json of the case")
	} else if r.Buffers == nil {
		return "", observed, fmt.Errorf("the recording has no %q", "buffers")
	}
	for name, recorded := range r.Buffers {
		if b := j.launch.Buffer(name); b == nil || b.Size() != int64(len(recorded.Bytes)) {
			return "", observed, fmt.Errorf("the recording has a buffer %q of %d bytes, and the launch does not", name, len(recorded.Bytes))
		}
	}
	for _, b := range j.launch.Buffers {
		recorded, changed := r.Buffers[b.Name]
		if !changed {
			recorded.Bytes = b.Bytes()
		}
		observed.Buffers = append(observed.Buffers, recorded.Bytes)
	}
	observed.Stdout = r.Stdout
	return r.Device, observed, nil
}

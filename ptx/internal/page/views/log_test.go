package views

import (
	"encoding/json"
	"math/rand"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/quick"

	"github.com/warpglass/warpglass/ptx/internal/buildlog"
)

const threeKernels = `ptxas info : Compiling entry function 'a' for 'sm_80'
ptxas info : Used 64 registers
ptxas info : Function properties for helper
  8 bytes stack frame, 4 bytes spill stores, 4 bytes spill loads
ptxas info : Compiling entry function 'b' for 'sm_80'
ptxas info : Used 32 registers
ptxas warning : Too big maxrregcount value specified 300, will be ignored
ptxas info : Compiling entry function 'c' for 'sm_80'
ptxas info : Used 64 registers
ptxas fatal : Unresolved extern function 'f'
`

func TestLogRowsKnowTheirKernelAndFit(t *testing.T) {
	log := buildlog.Read(threeKernels, 0)
	view := viewLog(log)
	var kernels []int
	for _, row := range view.Rows {
		kernels = append(kernels, row.Kernel)
	}
	if !slices.Equal(kernels, []int{0, 0, 2, 3}) || view.Cause != 1 {
		t.Errorf("got kernels %v and cause %d", kernels, view.Cause)
	}
	fits := assessLog(log, 128).Fits
	if len(fits) != 2 || !slices.Equal(fits[0].Rows, []int{0, 3}) || fits[0].BlocksPerSM != 8 || !slices.Equal(fits[1].Rows, []int{2}) {
		t.Errorf("got %+v", fits)
	}
}

func TestOnlyALogGoesBesideTheDocument(t *testing.T) {
	if text, err := decodeLog(struct{}{}, []byte("\ufeff"+threeKernels)); err != nil || string(text) != threeKernels {
		t.Errorf("got %q, %v", text, err)
	}
	for _, input := range []string{"", "hello", ".version 8.0\n.target sm_80\n"} {
		if _, err := decodeLog(struct{}{}, []byte(input)); err == nil || !strings.Contains(err.Error(), "-Xptxas -v") {
			t.Errorf("%q: got %v", input, err)
		}
	}
}

// The rows are made by reflection, so a field that they gain is missed here until it is written too.
func TestRowsAreWrittenAsPackageJSONWould(t *testing.T) {
	view, random := viewLog(buildlog.Read(threeKernels, 0)), rand.New(rand.NewSource(1))
	for i := range 200 {
		made, _ := quick.Value(reflect.TypeFor[buildlog.Function](), random)
		view.Rows = append(view.Rows, logRow{new(made.Interface().(buildlog.Function)), i})
	}
	view.Rows = append(view.Rows, logRow{&buildlog.Function{Name: "a\"<b>", Output: "C:\\x\xff\n"}, -1})
	var got, want any
	written, err := view.AppendJSON(nil)
	marshalled, _ := json.Marshal(view)
	if err != nil || json.Unmarshal(written, &got) != nil || json.Unmarshal(marshalled, &want) != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v and %.500s", err, written)
	}
}

package annotate

import "github.com/warpglass/warpglass/ptx/internal/reading"

// Whole is all that is said of a function, for a listing. Its slices are shared, so they must not change.
type Whole struct {
	Annotations
	Remarks []Remark `json:"remarks"` // the chosen layers, line by line
}

// WholeFunction annotates every line of the function that ref names.
func WholeFunction(document *reading.Document, ref reading.Ref, options Options) (*Whole, error) {
	f, err := Find(document, ref, options)
	if err != nil {
		return nil, err
	}
	return &Whole{*f.Annotations, f.Remarks(f.FirstLine, f.LastLine)}, nil
}

package annotate

import (
	"fmt"
	"slices"
	"unicode"

	"github.com/warpglass/warpglass/ptx/internal/explain"
	"github.com/warpglass/warpglass/ptx/internal/explain/pseudocode"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/reading"
	"github.com/warpglass/warpglass/ptx/internal/text/names"
)

// CheckRename says what is wrong with the name that renames gives to old. In the functions that ref leaves
// open, old must exist, and its new name must be an identifier that nothing beside it goes by.
func CheckRename(document *reading.Document, ref reading.Ref, renames explain.Renames, old string) error {
	name, found := renames.Name(old), false
	for i, r := range name {
		if name != old && !unicode.IsLetter(r) && r != '_' && (i == 0 || !unicode.IsDigit(r)) {
			return fmt.Errorf("%q is not a name: use letters, digits and _, and start with a letter", name)
		}
	}
	_, named, err := document.Find(ref)
	if err != nil {
		return err
	}
	for i, module := range document.Modules {
		var shared, rivals []string
		for _, v := range module.Variables {
			shared = append(shared, v.Name)
		}
		for _, fn := range module.Functions {
			if !fn.Entry {
				shared = append(shared, fn.Name)
			}
		}
		global := slices.Contains(shared, old)
		for _, fn := range module.Functions {
			if fn != named && (ref.Name != "" || ref.Module != 0 && ref.Module != i+1) {
				continue
			}
			if own := ownNames(fn); global || slices.Contains(own, old) {
				found, rivals, shared = true, append(append(rivals, own...), shared...), nil
			}
		}
		for _, other := range rivals {
			if other != old && names.Variable(renames.Name(other)) == name {
				return fmt.Errorf("the name %q is taken by %s", name, other)
			}
		}
	}
	if !found {
		return fmt.Errorf("the code has no %q; name a parameter (param0), a register (%%r1) or a variable", old)
	}
	return nil
}

func ownNames(fn *syntax.Function) (own []string) {
	for k, param := range fn.Params {
		own = append(own, pseudocode.ParameterName(param, k), param.Name)
	}
	for _, v := range slices.Concat(fn.Returns, fn.Locals) {
		own = append(own, v.Name)
	}
	for _, r := range fn.Registers {
		own = append(own, r.Name)
	}
	return own
}

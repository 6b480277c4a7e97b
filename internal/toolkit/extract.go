package toolkit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Extract returns cuobjdump's listing of the PTX in a library, executable, object file or fatbin.
func Extract(ctx context.Context, binary io.Reader) (string, error) {
	return inScratch("input", binary, func(dir string) (string, error) {
		dump, err := run(ctx, dir, "cuobjdump", "--dump-ptx", "--all-fatbin", "input")
		switch {
		case err != nil:
			return "", err
		case strings.Contains(dump.stdout, ".version"):
			return dump.stdout, nil
		case dump.ok:
			return "", errors.New("this file holds machine code but no PTX; build it with -gencode arch=compute_90,code=compute_90 or the like")
		case strings.Contains(dump.stderr, "does not contain device code"), strings.Contains(dump.stderr, "Invalid fatbin header"):
			return "", errors.New("this file holds no CUDA code")
		}
		return "", fmt.Errorf("cuobjdump cannot read this file: %s", strings.TrimSpace(dump.stderr))
	})
}

package matrix

import "errors"

// An im2col copy takes the pixels under one tap of a convolution's filter as the filter moves along
// the rows of an image and on to the next image. Each pixel's channels are a row of the box.

// bounds returns the first and the last place of the filter along a dimension in space.
func (t *TensorMap) bounds(dim int) (first, last int64) {
	return int64(t.Lower[dim-1]), int64(t.Dims[dim]) - 1 + int64(t.Upper[dim-1])
}

func (t *TensorMap) checkCorners() error {
	for dim := 1; dim < t.Rank()-1; dim++ {
		if first, last := t.bounds(dim); first > last {
			return errors.New("the corners of the im2col tensor map leave no pixel")
		}
	}
	return nil
}

// Encloses reports whether a copy can start at a place. Only an im2col map has bounds for that,
// and a copy that moves along W alone has only the upper one of W.
func (t *TensorMap) Encloses(origin Place, alongW bool) bool {
	if _, last := t.bounds(1); alongW {
		return origin[1] <= last
	}
	for dim := 1; t.Im2col && dim < t.Rank()-1; dim++ {
		if first, last := t.bounds(dim); origin[dim] < first || origin[dim] > last {
			return false
		}
	}
	return true
}

// Pixel returns where the filter stands after some moves from an enclosed place, in the first dimensions of an image.
func (t *TensorMap) Pixel(at Place, moves int64, dimensions int) Place {
	images := t.Rank() - 1
	for dim := 1; dim <= dimensions; dim++ {
		first, last := t.bounds(dim)
		_, step := t.extent(dim)
		left, each := (last-at[dim])/step+1, (last-first)/step+1
		if moves < left {
			at[dim] += moves * step
			return at
		}
		at[dim], moves = first+(moves-left)%each*step, (moves-left)/each+1
	}
	_, step := t.extent(images)
	at[images] += moves * step
	return at
}

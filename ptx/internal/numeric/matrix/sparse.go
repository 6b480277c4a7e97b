package matrix

// A sparse A keeps two of every four units of a row, and each four bits of metadata say which two.
// A unit is 16 bits for the 16- and 32-bit types, and a byte for the narrower ones.

func (p *Product) unitBits() int { return min(max(p.A.Bits, 8), 16) }

// nibbles returns how many groups of four units a row has.
func (p *Product) nibbles() int { return p.K * p.A.Bits / p.unitBits() / 4 }

func (p *Product) hasSparseShape() bool {
	bits := p.K * p.A.Bits
	return p.M == 16 && (bits == 256 || bits == 512) && p.A.Bits >= 4 && p.A.Bits <= 32
}

// nibble finds the metadata of a group among the four lanes that share its row.
func (p *Product) nibble(metadata *Row, selector, row, group int) int {
	first := row%8*4 + selector*p.nibbles()/4%4
	if p.unitBits() == 16 {
		return int(metadata[first+group/4] >> (row/8*16 + group%4*4) & 15)
	}
	return int(metadata[first+group/8*2+row/8] >> (group % 8 * 4) & 15)
}

// Expand replaces a sparse A by its dense form.
func (p *Work) Expand(metadata *Row, selector int) {
	p.expand(func(row, group int) int { return p.nibble(metadata, selector&3, row, group) })
}

func (p *Work) expand(nibble func(row, group int) int) {
	p.expanded = resized(p.expanded, p.M*p.K)
	clear(p.expanded)
	bits, unit := p.A.Bits, p.unitBits()
	for i, value := range p.Left {
		row, at := i/p.A.Columns, i%p.A.Columns*bits
		group := at / unit / 2
		choice := nibble(row, group) >> (at / unit % 2 * 2) & 3
		p.expanded[row*p.K+((4*group+choice)*unit+at%unit)/bits] = value
	}
	p.Left, p.expanded = p.expanded, p.Left
}

package sim

import (
	"slices"
	"unsafe"

	"github.com/warpglass/warpglass/ptx/internal/sim/vector"
)

// The vector unit keeps some registers as a vector.Series, behind the frame's rows. Whatever reads their rows
// spreads them first.

// byteRange is a part of a frame.
type byteRange struct{ start, end uint32 }

// vectorRegisters returns the registers that only the function's own instructions read and write, each as a whole.
func (fn *Function) vectorRegisters() []vector.Register {
	registers := make([]vector.Register, len(fn.registers))
	for reg, r := range fn.Registers {
		if bits := r.Decl.Type.Bits(); bits <= 64 && r.Decl.Vector <= 1 && !fn.Decoded.IsFormal(int32(reg)) {
			registers[reg] = vector.Register{Operand: fn.registers[reg].operand(), Bits: bits}
		}
	}
	return registers
}

// adoptSeries prepares the definitions and new frames for registers that have a series.
func (fn *Function) adoptSeries(code vector.Code) {
	fn.homes, fn.fullFrameBytes = code.Homes, code.FrameBytes
	start := uint32(0)
	for reg, home := range fn.homes {
		if row := fn.registers[reg]; home.Series != 0 && !home.ReadAsRow {
			if start < row.offset {
				fn.zeroed = append(fn.zeroed, byteRange{start, row.offset})
			}
			start = row.offset + uint32(row.bytes())
		}
	}
	fn.zeroed = append(fn.zeroed, byteRange{start, uint32(code.FrameBytes)})
	for pc := range fn.Decoded.Code {
		in, o := &fn.Decoded.Code[pc], &fn.code[pc]
		if !slices.ContainsFunc(in.Defs, fn.hasSeries) && !slices.ContainsFunc(in.Uses, fn.mayOweRow) {
			continue
		}
		run := o.run
		o.run = func(x *Exec, mask uint32) {
			for _, reg := range in.Uses {
				x.Frame.spread(reg)
			}
			for _, reg := range in.Defs {
				if s := x.Frame.spread(reg); s != nil {
					s.Void()
				}
			}
			run(x, mask)
		}
	}
}

func (fn *Function) hasSeries(reg int32) bool { return fn.homes != nil && fn.homes[reg].Series != 0 }

func (fn *Function) mayOweRow(reg int32) bool { return fn.hasSeries(reg) && !fn.homes[reg].ReadAsRow }

// series returns a register's, or nil.
func (f *Frame) series(reg int32) *vector.Series {
	if !vector.Available || !f.Function.hasSeries(reg) {
		return nil
	}
	return (*vector.Series)(unsafe.Pointer(&f.registers[f.Function.homes[reg].Series/4]))
}

// spread makes a register's row have its values, and returns its series or nil.
func (f *Frame) spread(reg int32) *vector.Series {
	s := f.series(reg)
	if s != nil && !s.InRow() {
		s.Spread(f.row(f.Function.registers[reg]).set)
	}
	return s
}

// rows returns the values of all registers.
func (f *Frame) rows() []uint32 {
	for reg := range f.Function.homes {
		f.spread(int32(reg))
	}
	return f.registers[:f.Function.frameBytes/4]
}

// newRegisters returns registers that all hold zero, in the room of those of an earlier call if there was one.
func (fn *Function) newRegisters(old []uint32) []uint32 {
	if old == nil {
		return make([]uint32, fn.fullFrameBytes/4)
	}
	for _, r := range fn.zeroed {
		clear(old[r.start/4 : r.end/4])
	}
	return old
}

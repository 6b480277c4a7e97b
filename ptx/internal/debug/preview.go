package debug

import "github.com/warpglass/warpglass/ptx/internal/sim"

// previewSteps is how long Preview lets other warps run while this one waits for its turn.
const previewSteps = 1 << 16

// Lanes returns the lanes whose instruction is the current one, or nil. Read it as Device.
func (d *Debugger) Lanes() *sim.Split { return d.split() }

// Preview shows the current instruction's execution, and no other, to an observer that has Before,
// Access and After. The moment stays where it is. Nothing is shown if the lanes have long to wait.
func (d *Debugger) Preview(o *sim.Observer) {
	here := d.split()
	if here == nil {
		return
	}
	in, lanes := here.Instruction(), here.Mask
	var running, done bool
	watcher := &sim.Observer{
		Before: func(x *sim.Exec, mask uint32) {
			if running = !done && x.Instruction() == in && x.Active&lanes != 0 && idOf(x.Device, x.Warp) == d.at.WarpID; running {
				o.Before(x, mask)
			}
		},
		Access: func(x *sim.Exec, a *sim.Access) {
			if running {
				o.Access(x, a)
			}
		},
		After: func(x *sim.Exec, mask uint32) {
			if running {
				o.After(x, mask)
				running, done = false, true
				x.Device.Pause()
			}
		},
	}
	for end := d.at.Step + previewSteps; !done && d.step() < end && d.machine.Status() == sim.Running; {
		d.advance(end, watcher)
	}
}

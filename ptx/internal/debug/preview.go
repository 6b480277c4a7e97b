package debug

import "github.com/warpglass/warpglass/ptx/internal/sim"

// previewSteps is how far a preview runs ahead, since other warps may have their turns first.
const previewSteps = 1 << 16

// Lanes returns the lanes whose instruction is the current one, or nil. Read it as Device.
func (d *Debugger) Lanes() *sim.Split { return d.split() }

// lookAhead runs on from the moment, where the machine stands, until the observer has set done.
func (d *Debugger) lookAhead(o *sim.Observer, done *bool) {
	if !*done && d.checkpoints[0].snapshot != nil && d.machine.Status() == sim.Running {
		d.setWaypoint(1)
	}
	for end := d.at.Step + previewSteps; !*done && d.step() < end && d.machine.Status() == sim.Running; {
		d.advance(end, o)
	}
}

// Preview shows the current instruction's execution, and no other, to an observer that has Before,
// Access and After. The moment stays where it is. Nothing is shown if the lanes have long to wait.
func (d *Debugger) Preview(o *sim.Observer) {
	here := d.split()
	if here == nil {
		return
	}
	in, lanes := here.Decoded(), here.Mask
	var running, done bool
	d.lookAhead(&sim.Observer{
		Before: func(x *sim.Exec, mask uint32) {
			running = !done && x.Decoded() == in && x.Active&lanes != 0 && d.at.runs(x)
			if running {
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
	}, &done)
}

// results returns what the current instruction is about to leave in the slots that it writes, and for which
// lanes. A call or a barrier writes late, so each lane is read when it comes to its next instruction.
func (d *Debugger) results() (rows map[slot]*sim.Row, lanes uint32) {
	here := d.split()
	if here == nil || here.Decoded() == nil || d.checkpoints[0].snapshot == nil && d.at.Step > previewSteps {
		return nil, 0 // without checkpoints, coming back would replay the whole run
	}
	rows = map[slot]*sim.Row{}
	for _, s := range d.slotsOf(here.Frame.Function.Decoded) {
		if s.writtenBy(here.Decoded()) {
			rows[s] = new(sim.Row)
		}
	}
	pc, depth, wanted := here.PC, here.Frame.Depth, here.Mask&^guardedOff(here)
	done := len(rows) == 0 || wanted == 0
	d.lookAhead(&sim.Observer{Before: func(x *sim.Exec, _ uint32) {
		if !d.at.runs(x) || x.Frame.Depth != depth || x.PC == pc {
			return
		}
		for rest := x.Active & wanted &^ lanes; rest != 0; rest &= rest - 1 {
			for s, row := range rows {
				row[sim.FirstLane(rest)] = x.Frame.Register(s.reg, s.part, sim.FirstLane(rest))
			}
		}
		lanes |= x.Active & wanted
		done = lanes == wanted
		if done {
			x.Device.Pause()
		}
	}}, &done)
	return rows, lanes
}

package ptx

// Format returns the PTX without its wrapping, one aligned statement to a line. Only white space
// changes, so comments and mistakes stay. It fails on a document that is not PTX.
func (d *Document) Format() (string, error) { return d.engine.Format() }

// Package rpc is the table of calls that the page can make of its worker.
//
// Calls run one at a time and to their end. Long work is done in slices that the page asks for
// one by one, so stopping is simply not asking again.
package rpc

import (
	"encoding/json"
	"fmt"
)

// Bytes is a result that reaches the page as a Uint8Array rather than as JSON.
type Bytes []byte

// Table maps names to handlers.
type Table map[string]func(args, data []byte) (any, error)

// Handle adds a call whose argument and result travel as JSON.
func Handle[In, Out any](t Table, name string, handler func(In) (Out, error)) {
	HandleData(t, name, func(in In, _ []byte) (Out, error) { return handler(in) })
}

// HandleData adds a call that also takes bytes, since large texts are slow to decode as JSON.
func HandleData[In, Out any](t Table, name string, handler func(In, []byte) (Out, error)) {
	t[name] = func(args, data []byte) (any, error) {
		var in In
		if err := json.Unmarshal(args, &in); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return handler(in, data)
	}
}

// Call runs a handler. The reply is JSON unless raw is set. A panic becomes an error, so that one
// bug does not take the worker, and the user's run, with it.
func (t Table) Call(name string, args, data []byte) (reply []byte, raw bool, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("Warpglass hit a bug in %s: %v", name, cause) //nolint:staticcheck // a proper noun
		}
	}()
	handler := t[name]
	if handler == nil {
		return nil, false, fmt.Errorf("there is no call %q", name)
	}
	result, err := handler(args, data)
	if err != nil {
		return nil, false, err
	}
	if bytes, ok := result.(Bytes); ok {
		return bytes, true, nil
	}
	if writer, ok := result.(interface{ AppendJSON([]byte) ([]byte, error) }); ok { // unlike MarshalJSON's, this is not read again
		reply, err = writer.AppendJSON(nil)
	} else {
		reply, err = json.Marshal(result)
	}
	return reply, false, err
}

//go:build js && wasm

// Command wasm is the page's worker. It answers messages {id, name, args, data} with {id, reply, raw} or {id, error}.
package main

import (
	"errors"
	"log"
	"runtime/debug"

	"github.com/hack-pad/safejs"

	"github.com/warpglass/warpglass/internal/rpc"
	"github.com/warpglass/warpglass/ptx"
	"github.com/warpglass/warpglass/web"
)

func main() {
	// The collector shares the only thread with the work, so it runs rarely until memory is short.
	debug.SetGCPercent(800)
	debug.SetMemoryLimit(2 << 30)
	table := rpc.Table{}
	web.InstallPageCalls(table, ptx.InstallPageCalls(table))
	listener, err := safejs.FuncOf(func(_ safejs.Value, args []safejs.Value) any {
		if err := answer(table, args[0]); err != nil {
			log.Print(err)
		}
		return nil
	})
	if err == nil {
		_, err = safejs.Global().Call("engineReady", listener)
	}
	if err != nil {
		log.Fatal(err)
	}
	select {}
}

func answer(table rpc.Table, message safejs.Value) error {
	id, idErr := message.Get("id")
	name, nameErr := field(message, "name")
	args, argsErr := field(message, "args")
	data, dataErr := field(message, "data")
	if err := errors.Join(idErr, nameErr, argsErr, dataErr); err != nil {
		return err
	}
	reply, raw, err := table.Call(string(name), args, data)
	if err != nil {
		_, err = safejs.Global().Call("postMessage", map[string]any{"id": id, "error": err.Error()})
		return err
	}
	uint8Array, err := safejs.Global().Get("Uint8Array")
	if err != nil {
		return err
	}
	array, err := uint8Array.New(len(reply))
	if err != nil {
		return err
	}
	_, copyErr := safejs.CopyBytesToJS(array, reply)
	buffer, bufferErr := array.Get("buffer")
	if err := errors.Join(copyErr, bufferErr); err != nil {
		return err
	}
	_, err = safejs.Global().Call("postMessage", map[string]any{"id": id, "reply": array, "raw": raw}, []any{buffer})
	return err
}

// field reads a property that is a string or a Uint8Array.
func field(message safejs.Value, name string) ([]byte, error) {
	value, err := message.Get(name)
	if err != nil {
		return nil, err
	}
	if value.Type() == safejs.TypeString {
		text, err := value.String()
		return []byte(text), err
	}
	length, err := value.Length()
	if err != nil {
		return nil, err
	}
	data := make([]byte, length)
	_, err = safejs.CopyBytesToGo(data, value)
	return data, err
}

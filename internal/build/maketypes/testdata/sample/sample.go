package sample

import "github.com/warpglass/warpglass/internal/rpc"

type tone string

const loud, soft tone = "loud", "soft"

type base struct {
	Line int  `json:"line"`
	Name bool `json:"name"`
}

type note struct {
	base
	Name   string `json:"name"`
	Next   *note  `json:"next,omitempty"`
	Bits   uint64 `json:"bits,string"`
	Tones  []tone
	Pair   [2]int       `json:"pair"`
	Counts map[tone]int `json:"counts,omitempty"`
	Hidden int          `json:"-"`
	own    int
}

func wrap[In, Out any](table rpc.Table, name string, handler func(In) (Out, error)) {
	rpc.Handle(table, name, handler)
}

func install(table rpc.Table) {
	rpc.HandleData(table, "text", func([]byte, []byte) (rpc.Bytes, error) { return nil, nil })
	wrap(table, "find", func(int) (*note, error) { return nil, nil })
}

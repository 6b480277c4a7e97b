package rpc

import (
	"fmt"
	"strings"
	"testing"
)

func TestCall(t *testing.T) {
	table := Table{}
	Handle(table, "third", func(numbers []int) (int, error) { return numbers[2], nil })
	HandleData(table, "echo", func(_ struct{}, data []byte) (Bytes, error) { return data, nil })
	for _, c := range []struct{ name, args, want string }{
		{"third", "[1,2,3]", "3 false <nil>"},
		{"echo", "{}", "data true <nil>"},
		{"third", "[1]", "hit a bug in third"},
		{"third", `"text"`, "third: json"},
		{"fourth", "{}", `no call "fourth"`},
	} {
		reply, raw, err := table.Call(c.name, []byte(c.args), []byte("data"))
		if got := fmt.Sprintf("%s %v %v", reply, raw, err); !strings.Contains(got, c.want) {
			t.Errorf("%s(%s) gave %q, want %q", c.name, c.args, got, c.want)
		}
	}
}

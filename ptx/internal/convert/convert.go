// Package convert makes the public packages' results from the engine's.
package convert

import "encoding/json"

// To fills a public type by way of JSON, so that it holds what the commands print under the same names.
// The engine's results are plain data, which always encodes.
func To[Public any](result any) (public Public) {
	data, err := json.Marshal(result)
	if err == nil {
		err = json.Unmarshal(data, &public)
	}
	if err != nil {
		panic(err)
	}
	return public
}

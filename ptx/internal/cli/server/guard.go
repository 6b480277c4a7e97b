package server

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"
)

const tokenHeader = "X-Warpglass-Token"

// limits bound what requests can cost.
type limits struct {
	text, binary int64         // bytes in a request
	time         time.Duration // of a job
	jobs         int           // at once
	watch        time.Duration // how long a request waits for the file to change
}

var defaultLimits = limits{text: 128 << 20, binary: 1 << 30, time: 90 * time.Second, jobs: 2, watch: 25 * time.Second}

// refusal is an error with its HTTP status. Any other error means that the input was not usable.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

// route answers a request with a value to send as JSON.
type route func(r *http.Request) (any, error)

func (answer route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status := http.StatusOK
	value, err := answer(r)
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		err = refuseSize(tooLarge.Limit)
	}
	if err != nil {
		status, value = http.StatusUnprocessableEntity, map[string]string{"error": err.Error()}
	}
	if refused, ok := errors.AsType[refusal](err); ok {
		status = refused.status
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // fails only if the page has gone away
}

func refuseSize(limit int64) error {
	return refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("the request is larger than the limit of %d MB", limit>>20)}
}

// isLoopbackHost keeps out a site whose name has been pointed at this machine (DNS rebinding).
func isLoopbackHost(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	address, err := netip.ParseAddr(name)
	return strings.EqualFold(name, "localhost") || err == nil && address.IsLoopback()
}

// fromOwnPage refuses what any other page sends. Browsers add Origin to every POST, and no script can forge it.
func fromOwnPage(next route) route {
	return func(r *http.Request) (any, error) {
		if r.Method != http.MethodPost {
			return nil, refusal{http.StatusMethodNotAllowed, "this route takes only POST"}
		}
		if origin, err := url.Parse(r.Header.Get("Origin")); err != nil || origin.Host == "" || origin.Host != r.Host {
			return nil, refusal{http.StatusForbidden, "this route answers only the page that this server serves"}
		}
		return next(r)
	}
}

// withToken refuses whoever lacks the token of this start.
func (a *api) withToken(next route) route {
	return fromOwnPage(func(r *http.Request) (any, error) {
		if a.token == "" || subtle.ConstantTimeCompare([]byte(r.Header.Get(tokenHeader)), []byte(a.token)) != 1 {
			return nil, refusal{http.StatusUnauthorized, "this page lacks the server's secret; open the whole address that warpglass printed when it started"}
		}
		return next(r)
	})
}

var proxyHeaders = []string{"Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-IP"}

// isLocal reports whether a request can only have come from this machine, and not through a proxy on it.
func (a *api) isLocal(r *http.Request) bool {
	return a.loopback && !slices.ContainsFunc(proxyHeaders, func(name string) bool { return r.Header.Get(name) != "" })
}

// onLoopback turns a route off where other machines can reach it.
func (a *api) onLoopback(next route) route {
	return a.withToken(func(r *http.Request) (any, error) {
		if !a.isLocal(r) {
			return nil, refusal{http.StatusForbidden, "the GPU and the CUDA tools are off, because other machines can reach this server"}
		}
		return next(r)
	})
}

// job bounds the size, time and concurrency of a route that runs code.
func (a *api) job(size int64) func(route) route {
	return func(next route) route { return a.onLoopback(a.bounded(size, next)) }
}

func (a *api) bounded(size int64, next route) route {
	return func(r *http.Request) (any, error) {
		if r.ContentLength > size {
			return nil, refuseSize(size)
		}
		select {
		case a.slots <- struct{}{}:
			defer func() { <-a.slots }()
		default:
			return nil, refusal{http.StatusTooManyRequests, "the server is busy with other runs; try again when they have finished"}
		}
		expired := refusal{http.StatusGatewayTimeout, fmt.Sprintf("the time limit of %v was reached", a.limits.time)}
		ctx, cancel := context.WithTimeoutCause(r.Context(), a.limits.time, expired)
		defer cancel()
		r.Body = http.MaxBytesReader(nil, r.Body, size)
		return next(r.WithContext(ctx))
	}
}

// handle adds a route, whose body is the JSON of an In unless that is empty. A field that In lacks is refused.
func handle[In, Out any](mux *http.ServeMux, name string, guard func(route) route, answer func(*http.Request, In) (Out, error)) {
	mux.Handle("/api/"+name, guard(func(r *http.Request) (any, error) {
		var in In
		if _, empty := any(in).(struct{}); !empty {
			decoder := json.NewDecoder(r.Body)
			decoder.DisallowUnknownFields()
			if err := decoder.Decode(&in); err != nil {
				return nil, fmt.Errorf("the request cannot be read: %w", err)
			}
		}
		return answer(r, in)
	}))
}

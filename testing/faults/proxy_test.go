package faults

import (
	"testing"

	"github.com/rollrank/rollrank/testing/proxytest"
)

// proxy fails the test in place of returning errors.
type proxy struct {
	proxytest.Proxy
	t *testing.T
}

func newProxy(t *testing.T, upstream string) proxy {
	started, err := proxytest.Start(upstream)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(started.Stop)
	return proxy{started, t}
}

func (p proxy) start() {
	if err := p.Start(); err != nil {
		p.t.Fatal(err)
	}
}

func (p proxy) add(kind, direction, attribute string, value int) (remove func()) {
	remove, err := p.Add(kind, direction, attribute, value)
	if err != nil {
		p.t.Fatal(err)
	}
	return remove
}

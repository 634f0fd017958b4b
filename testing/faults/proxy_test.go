package faults

import (
	"fmt"
	"strings"
	"testing"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"

	"github.com/rollrank/rollrank/testing/servertest"
)

type proxy struct {
	*toxiproxy.Proxy
	t *testing.T
}

func newProxy(t *testing.T, upstream string) proxy {
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(prometheus.NewRegistry()), zerolog.Nop())
	p := proxy{toxiproxy.NewProxy(server, "proxy", servertest.FreeAddress(), upstream), t}
	p.start()
	t.Cleanup(p.Stop)
	return p
}

func (p proxy) start() {
	if err := p.Start(); err != nil {
		p.t.Fatal(err)
	}
}

// add applies a toxic to one direction, "upstream" or "downstream", until remove is called.
func (p proxy) add(kind, direction, attribute string, value int) (remove func()) {
	toxic, err := p.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type": %q, "stream": %q, "attributes": {%q: %d}}`, kind, direction, attribute, value)))
	if err != nil {
		p.t.Fatal(err)
	}
	return func() { _ = p.Toxics.RemoveToxic(p.t.Context(), toxic.Name) }
}

// Package proxytest puts toxiproxy, in this process, in front of a server.
package proxytest

import (
	"context"
	"fmt"
	"strings"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"

	"github.com/rollrank/rollrank/testing/servertest"
)

// Proxy listens on loopback. Stop drops its connections, and Start opens the same address again.
type Proxy struct{ *toxiproxy.Proxy }

// Start starts a proxy to upstream.
func Start(upstream string) (Proxy, error) {
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(prometheus.NewRegistry()), zerolog.Nop())
	proxy := Proxy{toxiproxy.NewProxy(server, "proxy", servertest.FreeAddress(), upstream)}
	return proxy, proxy.Start()
}

// Add applies a toxic to one direction, "upstream" or "downstream", until remove is called.
func (p Proxy) Add(kind, direction, attribute string, value int) (remove func(), err error) {
	toxic, err := p.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type": %q, "stream": %q, "attributes": {%q: %d}}`, kind, direction, attribute, value)))
	return func() { _ = p.Toxics.RemoveToxic(context.Background(), toxic.Name) }, err
}

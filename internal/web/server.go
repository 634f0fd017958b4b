// Package web is what the HTTP APIs share: the envelope, input parsing, token guards, limits,
// metrics and the OpenAPI document.
package web

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// RequestTimeout is the deadline of every request's context.
const RequestTimeout = 5 * time.Second

const (
	maxBodyBytes   = 256 << 10
	maxHeaderBytes = 32 << 10
	headerTimeout  = 5 * time.Second
	readTimeout    = 10 * time.Second
	writeTimeout   = 20 * time.Second
	idleTimeout    = 11 * time.Minute // Longer than load balancers keep theirs, so that they close first.
	drainTimeout   = 20 * time.Second
)

// Handler answers a request, or writes nothing and returns an error. See Error.
type Handler func(http.ResponseWriter, *http.Request) error

// Server routes requests to the APIs that are mounted on it. Mount them all before it serves.
type Server struct {
	Admin   Guard
	Metrics *prometheus.Registry

	mux       *http.ServeMux
	patterns  []string
	document  document
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
}

// NewServer returns a server with the health, metrics and OpenAPI routes. An empty adminToken closes
// what Admin guards.
func NewServer(adminToken string) *Server {
	s := &Server{Admin: AdminGuard(adminToken), Metrics: prometheus.NewRegistry(), mux: http.NewServeMux()}
	s.requests = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "rollrank_http_requests_total", Help: "Requests answered, by route and status.",
	}, []string{"route", "status"})
	s.durations = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "rollrank_http_request_duration_seconds", Help: "Time to answer, by route.",
		Buckets: []float64{.0001, .0005, .001, .0025, .005, .01, .025, .1, .25, 1, 2.5, 5},
	}, []string{"route"})
	s.Metrics.MustRegister(s.requests, s.durations, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	s.Describe(baseDocument)
	s.mux.Handle("/", s.newRoute("unmatched", s.refuseUnmatched))
	s.Handle("GET /healthz", func(w http.ResponseWriter, _ *http.Request) error { return Done(w) })
	s.Handle("GET /openapi.json", s.document.serve)
	s.Handle("GET /metrics", Plain(promhttp.HandlerFor(s.Metrics, promhttp.HandlerOpts{})))
	return s
}

// Plain adapts a handler that writes its own failures.
func Plain(handler http.Handler) Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		handler.ServeHTTP(w, r)
		return nil
	}
}

// Handle adds a route that a fragment passed to Describe documents: "GET /api/v1/products/{id}".
func (s *Server) Handle(pattern string, handler Handler) {
	s.patterns = append(s.patterns, pattern)
	s.HandleInternal(pattern, handler)
}

// HandleInternal adds a route that is no part of the documented API.
func (s *Server) HandleInternal(pattern string, handler Handler) {
	s.mux.Handle(pattern, s.newRoute(pattern, handler))
}

// Routes returns the patterns that were passed to Handle, sorted.
func (s *Server) Routes() []string { return slices.Sorted(slices.Values(s.patterns)) }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// refuseUnmatched puts the mux's 404 and 405 in the envelope.
func (s *Server) refuseUnmatched(w http.ResponseWriter, r *http.Request) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, URL: r.URL}); strings.HasPrefix(pattern, method) {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		return Errorf(http.StatusNotFound, "there is no such route: /openapi.json lists them")
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	return Errorf(http.StatusMethodNotAllowed, "this route takes %s", strings.Join(allowed, ", "))
}

// Serve answers requests until ctx ends, and then finishes those it has begun.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler: s, MaxHeaderBytes: maxHeaderBytes, ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelError),
		ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
	}
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(listener) }()
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if err := server.Shutdown(ctx); err != nil {
		return errors.Join(fmt.Errorf("requests were still open after %s: %w", drainTimeout, err), server.Close())
	}
	return nil
}

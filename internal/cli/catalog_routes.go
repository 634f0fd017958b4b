package cli

import (
	"context"
	"os"
	"strings"

	"github.com/rollrank/rollrank/internal/catalogapi"
	"github.com/rollrank/rollrank/internal/config"
	"github.com/rollrank/rollrank/internal/web"
	"github.com/rollrank/rollrank/io/redisio"
	"github.com/rollrank/rollrank/io/sqlio"
)

// catalogHost is what `serve` lends the catalog.
type catalogHost struct {
	server  *web.Server
	db      *sqlio.DB
	redis   *redisio.Client // Nil if none is configured.
	breaker *redisio.Breaker
	// dailyRank returns a product's position in today's daily control list, or 0. It is cached, and never fails.
	dailyRank func(ctx context.Context, productID int64) int
	// productsChanged makes the rankings look their products up again. Call it after a write has committed.
	productsChanged func()
}

// mountCatalog adds the catalog's routes. ctx ends when the server has stopped.
func (a *app) mountCatalog(_ context.Context, host catalogHost) error {
	token := strings.TrimSpace(os.Getenv(config.ServiceTokenVariable)) // One read from a file often ends with a newline.
	catalogapi.Mount(host.server, catalogapi.Config{
		DB: host.db, Redis: host.redis, Breaker: host.breaker, ServiceToken: token,
		Zone: a.zone.Location, DailyRank: host.dailyRank, ProductsChanged: host.productsChanged,
	})
	return nil
}

//go:build flink

package flinktest

import (
	"testing"

	"github.com/rollrank/rollrank/io/sqlio/ranksql"
	"github.com/rollrank/rollrank/testing/rankingtest"
)

func TestRunMatchesTheReference(t *testing.T) {
	shop, _ := newShop(t, ranksql.TimeFirst)
	t.Log(shop.Publish(embedded(t).LoopbackFlags()...).Expect(0, "published"))
	shop.Check(shop.Expected(rankingtest.Anchor))
}

func TestProc(t *testing.T) {
	shop, redis := newShop(t, ranksql.TimeFirst)
	t.Log(shop.Publish(append(separateWorkers(t, embedded(t), shop.Location), "--redis-secret", secretFile(t, redis))...).Expect(0, "published"))
	shop.Check(shop.Expected(rankingtest.Anchor))
	t.Log(shop.Publish(append(embedded(t).ProcessFlags(), "--verbose")...).Expect(1))
}

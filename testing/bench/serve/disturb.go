package main

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rollrank/rollrank/io/sqlio"
	"github.com/rollrank/rollrank/testing/bench/benchkit"
)

const (
	publishes = 6
	pageSize  = 20
	pageCount = 5
)

// publish replaces control's list with one whose every score depends on turn, and returns it from the MV.
func (b *bench) publish(ctx context.Context, turn int) ([]item, error) {
	for _, args := range [][]string{{"weights", "set", "control", "--view", fmt.Sprint(0.1 + float64(turn))}, {"run", "--anchor", anchor.String()}} {
		if _, err := benchkit.Rollrank(b.env, args...); err != nil {
			return nil, err
		}
	}
	return sqlio.Collect(ctx, b.db, func(rows *sql.Rows, i *item) error {
		return rows.Scan(&i.Rank, &i.Score, &i.ProductID, &i.ProductName, &i.Price, &i.LikeCount)
	}, `SELECT m.rank_position, m.score, p.id, p.name, p.base_price, p.like_count FROM mv_product_rank_last_7d m JOIN products p ON p.id = m.product_id
		WHERE m.anchor_date = ? AND m.weight_group = 'control' ORDER BY m.rank_position`, anchor)
}

// disturb requests every page of a list while it is replaced, and then while Redis dies and returns.
func (b *bench) disturb(ctx context.Context, server string) error {
	var urls []string
	for number := range pageCount {
		urls = append(urls, server+pagePath(number, pageSize))
	}
	var lists [][]item
	publish := func() error {
		list, err := b.publish(ctx, len(lists))
		lists = append(lists, list)
		time.Sleep(200 * time.Millisecond)
		return err
	}
	if err := publish(); err != nil {
		return err
	}
	benchkit.Header(slices.Concat([]string{"Disturbance"}, pacedColumns, []string{"Mixed or wrong", "Lists seen", "Sources"})...)
	for _, scenario := range []struct {
		name  string
		steps []func() error
		lists int // How many must be seen, or else the load missed what it is meant to meet.
	}{
		{fmt.Sprintf("%d publishes", publishes), slices.Repeat([]func() error{publish}, publishes), publishes + 1},
		{"Redis killed", []func() error{waitFor(time.Second), b.killRedis, waitFor(4 * time.Second), b.redis.Start, publish, waitFor(4 * time.Second)}, 2},
	} {
		result, err := pace(urls, func() (err error) {
			for i := 0; i < len(scenario.steps) && err == nil; i++ {
				err = scenario.steps[i]()
			}
			return err
		})
		if err != nil {
			return err
		}
		wrong, seen, sources := judge(result, urls, lists)
		benchkit.Row(slices.Concat([]string{scenario.name}, result.cells(), []string{fmt.Sprint(wrong), fmt.Sprint(seen), strings.Join(sources, ", ")})...)
		if seen != scenario.lists {
			return fmt.Errorf("%s: %d lists were served, want %d", scenario.name, seen, scenario.lists)
		}
		b.targets.AtMost(scenario.name+": failed requests", float64(result.failed), 0, "")
		b.targets.AtMost(scenario.name+": mixed or wrong pages", float64(wrong), 0, "")
	}
	return nil
}

func (b *bench) killRedis() error {
	b.redis.Kill()
	return nil
}

// judge counts the answers that are not, item for item, their page of one published list.
func judge(result *paced, urls []string, lists [][]item) (wrong, listsSeen int, sources []string) {
	seen, from := map[int]bool{}, map[string]bool{}
	for number, url := range urls {
		for body, count := range result.bodies[url] {
			got, err := decode([]byte(body))
			at := slices.IndexFunc(lists, func(list []item) bool {
				return got.TotalCount == len(list) && slices.Equal(got.Items, list[number*pageSize:][:pageSize])
			})
			if err != nil || at < 0 {
				wrong += count
				continue
			}
			seen[at], from[got.Source] = true, true
		}
	}
	return wrong, len(seen), slices.Sorted(maps.Keys(from))
}

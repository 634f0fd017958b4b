//go:build flink

package flinktest

import (
	"crypto/rand"
	"fmt"
	"io"
	"log"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rollrank/rollrank/io/sqlio/ranksql"
	"github.com/rollrank/rollrank/testing/rankingtest"
	"github.com/rollrank/rollrank/testing/servertest"
)

// TestMain starts a local MySQL for servertest.MySQL: a container's port would be outside the namespace.
func TestMain(m *testing.M) {
	if err := Isolated(); err != nil {
		log.Fatal(err)
	}
	server, err := servertest.StartMySQLIn(filepath.Join(os.TempDir(), "mysql"), "--skip-log-bin", "--innodb-flush-log-at-trx-commit=0")
	if err != nil {
		log.Fatal(err)
	}
	_ = os.Setenv(servertest.MySQLVariable, server.Address)
	m.Run() // The servers end with the process namespace.
}

var sharedEmbedded = sync.OnceValues(StartEmbedded)

// embedded returns the Flink that the tests share. For example:
//
//	shell.OK(append([]string{"run", "--anchor", "20260414"}, separateWorkers(t, embedded(t), location)...)...)
func embedded(t *testing.T) *Flink {
	t.Helper()
	flink, err := sharedEmbedded()
	return started(t, flink, err)
}

func started(t *testing.T, flink *Flink, err error) *Flink {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if logs := flink.Logs(); t.Failed() {
			t.Logf("the end of Flink's logs:\n%s", logs[max(0, len(logs)-20_000):])
		}
	})
	return flink
}

// separateWorkers returns the flags that run a command on worker processes, which read location from a file.
func separateWorkers(t *testing.T, flink *Flink, location string) []string {
	return append(flink.ProcessFlags(), "--db-secret", secretFile(t, location))
}

func secretFile(t *testing.T, value string) (ref string) {
	path := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(path, []byte(value+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return "file:" + path
}

// newShop returns a shop with 40 days of rows, an experiment and a Redis, whose URL it returns too.
func newShop(t *testing.T, layout ranksql.Layout) (shop *rankingtest.Shop, redisURL string) {
	shop = rankingtest.NewShop(t, servertest.MySQL(t), layout)
	shop.Fill(40, 200)
	shop.OK("weights", "add", "likes", "--view", "0.1", "--like", "0.8", "--order", "0.1", "--traffic", "10")
	likes := shop.Rules.Groups[0]
	likes.Name, likes.Weights.Like, likes.Weights.Order = "likes", 0.8, 0.1
	shop.Rules.Groups = append(shop.Rules.Groups, likes)
	return shop, shop.WithRedis("--appendonly", "no").URL() // With an option, it is never a container.
}

// account is a MySQL user of its own, whose work the server counts.
type account struct{ user, password, url string }

func newAccount(t *testing.T, shop *rankingtest.Shop) account {
	a := account{user: "worker_" + strings.ToLower(rand.Text()[:8]), password: rand.Text()}
	location, _ := url.Parse(shop.Location)
	location.User = url.UserPassword(a.user, a.password)
	a.url = location.String()
	shop.Exec(fmt.Sprintf("CREATE USER %s IDENTIFIED BY '%s'", a.user, a.password),
		fmt.Sprintf("GRANT SELECT, INSERT, UPDATE, DELETE ON %s.* TO %s", location.Path[1:], a.user))
	return a
}

// gate is a proxy to MySQL that stalls each connection part of the way through its first range.
type gate struct {
	url     string
	reached chan struct{} // Closed once a read has stalled.
	open    func()
}

func newGate(t *testing.T, location string) gate {
	const passedBytes = 4096 // Enough to sign in.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	target, _ := url.Parse(location)
	opened := make(chan struct{})
	g := gate{url: strings.Replace(location, target.Host, listener.Addr().String(), 1), reached: make(chan struct{}), open: sync.OnceFunc(func() { close(opened) })}
	reach := sync.OnceFunc(func() { close(g.reached) })
	t.Cleanup(func() {
		g.open()
		_ = listener.Close()
	})
	relay := func(client net.Conn) {
		defer client.Close()
		server, err := net.Dial("tcp", target.Host)
		if err != nil {
			return
		}
		go func() {
			defer server.Close()
			_, _ = io.Copy(server, client)
		}()
		if _, err := io.CopyN(client, server, passedBytes); err == nil {
			reach()
			<-opened
			_, _ = io.Copy(client, server)
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return g
}

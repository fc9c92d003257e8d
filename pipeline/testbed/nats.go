package testbed

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

// A process counts on from a random port, so it never picks that of a server that it has stopped.
var (
	firstPort  = rand.Int32N(10000)
	portsTaken atomic.Int32
)

// Address returns a loopback address that nothing listens on. Its port is below
// those that the system hands out, so it stays free while its server restarts.
func Address(t testing.TB) string {
	t.Helper()
	var address string
	Until(t, "a port is free", func() bool {
		address = fmt.Sprintf("127.0.0.1:%d", 10000+(firstPort+portsTaken.Add(1))%10000)
		listener, err := net.Listen("tcp", address)
		return err == nil && listener.Close() == nil
	})
	return address
}

// Broker is a real nats-server with JetStream.
type Broker struct {
	*Process
	URL     string
	Store   string // its folder
	args    []string
	monitor string // its address
}

// NATS starts a broker, with any further arguments of nats-server.
func NATS(t testing.TB, args ...string) *Broker {
	t.Helper()
	address := Address(t)
	host, port, _ := net.SplitHostPort(address)
	b := &Broker{URL: "nats://" + address, Store: t.TempDir(), monitor: Address(t)}
	_, monitorPort, _ := net.SplitHostPort(b.monitor)
	b.args = append([]string{"--jetstream", "--addr", host, "--port", port, "--http_port", monitorPort, "--store_dir", b.Store}, args...)
	b.start(t)
	return b
}

func (b *Broker) start(t testing.TB) {
	t.Helper()
	b.Process = Start(t, Command(t, "nats-server", b.args...))
	b.Await("Server is ready")
}

// Restart kills the broker, if it is running, and starts it with the same store and address.
func (b *Broker) Restart() {
	b.t.Helper()
	b.Kill()
	b.start(b.t)
}

// AwaitHealth waits until a node has caught up with its cluster. Before that, its
// votes do not count, and the cluster cannot spare another node.
func (b *Broker) AwaitHealth() {
	b.t.Helper()
	Until(b.t, "the node is healthy", func() bool {
		response, err := http.Get("http://" + b.monitor + "/healthz")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
}

// Cluster starts three brokers that form a cluster, and returns their URLs
// joined by commas.
func Cluster(t testing.TB) (nodes []*Broker, urls string) {
	t.Helper()
	routes := []string{"nats://" + Address(t), "nats://" + Address(t), "nats://" + Address(t)}
	var all []string
	for i, route := range routes {
		node := NATS(t, "--name", fmt.Sprint("node", i), "--cluster_name", "testbed", "--cluster", route, "--routes", strings.Join(routes, ","))
		nodes, all = append(nodes, node), append(all, node.URL)
	}
	return nodes, strings.Join(all, ",")
}

package queue

import (
	"errors"
	"fmt"
	"math"
	"os"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// Embed starts a broker inside this process. It opens no port and keeps its
// streams in memory.
func Embed() (*Queue, error) {
	q, err := newQueue(Options{})
	if err != nil {
		return nil, err
	}
	// The server wants a folder to start, though streams in memory never use it.
	folder, err := os.MkdirTemp("", "mixseg-")
	if err != nil {
		return nil, fmt.Errorf("start the embedded broker: %w (set TMPDIR to a folder that can be written)", err)
	}
	defer os.RemoveAll(folder)
	broker, err := server.NewServer(&server.Options{
		DontListen: true, NoSigs: true, NoLog: true, DisableJetStreamBanner: true,
		JetStream: true, StoreDir: folder, JetStreamMaxMemory: math.MaxInt64 / 2, JetStreamMaxStore: 1,
		WriteDeadline: math.MaxInt64 / 2, MaxPingsOut: math.MaxInt32, // a process may be suspended for hours
	})
	if err != nil {
		return nil, fmt.Errorf("start the embedded broker: %w", err)
	}
	var failure startFailure
	broker.SetLogger(&failure, false, false)
	broker.Start() // without a listener, it returns when the server is ready
	if err = failure.err; err == nil && !broker.JetStreamEnabled() {
		err = errors.New("JetStream is off")
	}
	broker.SetLogger(nil, false, false)
	if err == nil {
		err = q.dial("", nats.InProcessServer(broker), nats.Timeout(brokerPatience),
			nats.FlusherTimeout(0), nats.MaxPingsOutstanding(math.MaxInt32))
	}
	if err != nil {
		broker.Shutdown()
		return nil, fmt.Errorf("start the embedded broker: %w", err)
	}
	q.shutdown = func() { go broker.Shutdown() } // it has nothing to save, and sleeps for 50 ms
	return q, nil
}

// startFailure is a logger, because the server tells nobody else why it could not start.
type startFailure struct{ err error }

func (f *startFailure) Fatalf(format string, args ...any) { f.err = fmt.Errorf(format, args...) }
func (*startFailure) Noticef(string, ...any)              {}
func (*startFailure) Warnf(string, ...any)                {}
func (*startFailure) Errorf(string, ...any)               {}
func (*startFailure) Debugf(string, ...any)               {}
func (*startFailure) Tracef(string, ...any)               {}

package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// DefaultLease is how long a silent worker keeps its job. MIXSEG_LEASE, in the
// submitter's environment, changes it for the batches that it starts.
const DefaultLease = 20 * time.Second

// Options are the optional settings of Connect.
type Options struct {
	// Patient makes Connect return at once and keep trying, so that a worker
	// can start before its broker.
	Patient bool
	Lease   time.Duration // in place of MIXSEG_LEASE and DefaultLease
	Log     *slog.Logger  // nil for none
}

// Connect reaches the broker at urls, separated by commas. Credentials and TLS
// come from the variables of the nats CLI: NATS_CREDS, NATS_NKEY, NATS_TOKEN,
// NATS_USER, NATS_PASSWORD, NATS_CERT, NATS_KEY and NATS_CA. Once connected, it
// reconnects for ever.
func Connect(ctx context.Context, urls string, o Options) (*Queue, error) {
	hosts, err := hostsOf(urls)
	if err != nil {
		return nil, err
	}
	q, err := newQueue(o)
	if err != nil {
		return nil, err
	}
	options, err := credentials()
	if err != nil {
		return nil, err
	}
	connected := func(c *nats.Conn) {
		q.connectedAt.Store(time.Now().UnixNano())
		q.log.Info("connected to the broker", "address", c.ConnectedAddr())
		ring(q.news)
	}
	complaint := ""
	complain := func(_ *nats.Conn, err error) {
		if err != nil && err.Error() != complaint {
			complaint = err.Error()
			q.log.Warn("no connection to the broker; trying again", "broker", hosts, "error", err)
		}
	}
	err = q.dial(urls, append(options,
		nats.RetryOnFailedConnect(o.Patient), nats.MaxReconnects(-1), nats.Timeout(5*time.Second),
		nats.ReconnectWait(250*time.Millisecond), nats.ReconnectJitter(250*time.Millisecond, 500*time.Millisecond),
		nats.PingInterval(5*time.Second), nats.MaxPingsOutstanding(2),
		nats.ConnectHandler(connected), nats.ReconnectHandler(connected),
		nats.DisconnectErrHandler(complain), nats.ReconnectErrHandler(complain))...)
	if err == nil && !o.Patient {
		if _, err = q.js.AccountInfo(ctx); errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount) {
			q.Close()
			return nil, fmt.Errorf("the NATS server at %s has no JetStream: start it with --jetstream", hosts)
		}
		return q, nil
	}
	if err != nil {
		return nil, fmt.Errorf("connect to NATS at %s: %w", hosts, advise(err))
	}
	return q, nil
}

func advise(err error) error {
	if err != nil && strings.Contains(strings.ToLower(err.Error()), nats.AUTHORIZATION_ERR) {
		return fmt.Errorf("%w (set NATS_USER and NATS_PASSWORD, or NATS_TOKEN, NATS_NKEY or NATS_CREDS)", err)
	}
	return err
}

// hostsOf names the servers for messages. A URL may hold a password, and the
// client would quote one that it cannot parse.
func hostsOf(urls string) (string, error) {
	var hosts []string
	for text := range strings.SplitSeq(urls, ",") {
		if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
			text = "nats://" + text
		}
		u, err := url.Parse(text)
		// An @ that ends no user part means that a comma, / or # has cut a password short.
		if err != nil || u.Host == "" || (u.User != nil) != strings.Contains(urls, "@") {
			return "", errors.New("the NATS URL is malformed: write nats://HOST:PORT, and put any password in NATS_PASSWORD")
		}
		hosts = append(hosts, u.Host)
	}
	return strings.Join(hosts, ","), nil
}

func credentials() (options []nats.Option, err error) {
	user, password := os.Getenv("NATS_USER"), os.Getenv("NATS_PASSWORD")
	switch creds, seed := os.Getenv("NATS_CREDS"), os.Getenv("NATS_NKEY"); {
	case creds != "":
		options = append(options, nats.UserCredentials(creds))
	case seed != "":
		option, err := nats.NkeyOptionFromSeed(seed)
		if err != nil { // it would quote a seed given in place of a file name
			return nil, errors.New("NATS_NKEY must name a readable file that holds a user's seed")
		}
		options = append(options, option)
	case password != "":
		options = append(options, nats.UserInfo(user, password))
	default: // the nats CLI takes a user without a password as a token
		options = append(options, nats.Token(cmp.Or(os.Getenv("NATS_TOKEN"), user)))
	}
	if cert := os.Getenv("NATS_CERT"); cert != "" {
		options = append(options, nats.ClientCert(cert, os.Getenv("NATS_KEY")))
	}
	if ca := os.Getenv("NATS_CA"); ca != "" {
		options = append(options, nats.RootCAs(ca))
	}
	for _, name := range []string{"NATS_CREDS", "NATS_CERT", "NATS_KEY", "NATS_CA"} {
		if file := os.Getenv(name); file != "" {
			if _, err := os.Stat(file); err != nil { // it would quote a secret given in place of a file name
				return nil, fmt.Errorf("%s must name a file: %w", name, errors.Unwrap(err))
			}
		}
	}
	return options, nil
}

func newQueue(o Options) (*Queue, error) {
	q := &Queue{
		log: cmp.Or(o.Log, slog.New(slog.DiscardHandler)), lease: cmp.Or(o.Lease, DefaultLease),
		closed: make(chan struct{}), news: make(chan struct{}, 1),
	}
	if text := os.Getenv("MIXSEG_LEASE"); text != "" && o.Lease == 0 {
		if q.lease, _ = time.ParseDuration(text); q.lease < time.Second {
			return nil, fmt.Errorf("MIXSEG_LEASE is %q: give a duration of at least 1s, such as 20s", text)
		}
	}
	return q, nil
}

func (q *Queue) dial(urls string, options ...nats.Option) (err error) {
	q.conn, err = nats.Connect(urls, append(options, nats.Name("mixseg"),
		nats.ClosedHandler(func(*nats.Conn) { close(q.closed) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			q.log.Warn("the broker reports an error", "error", err)
		}))...)
	if err == nil {
		q.js, err = jetstream.New(q.conn, jetstream.WithPublishAsyncTimeout(requestTimeout))
	}
	return err
}

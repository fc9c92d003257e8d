package queue

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Errors of the server's for which the client has no name.
const (
	codeNoPeers      jetstream.ErrorCode = 10005 // too few nodes are up to place a stream
	codeNotClustered jetstream.ErrorCode = 10074
	codeInFlight     jetstream.ErrorCode = 10164 // another conditional put is not yet replicated
)

func hasCode(err error, code jetstream.ErrorCode) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && api.ErrorCode == code
}

// transient reports whether the broker may answer the same request later.
func transient(err error) bool {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok && api.Code != 0 {
		return api.Code == http.StatusServiceUnavailable || api.Code == http.StatusInternalServerError ||
			api.ErrorCode == codeNoPeers || api.ErrorCode == codeInFlight
	}
	for _, known := range []error{
		context.DeadlineExceeded, nats.ErrTimeout, nats.ErrNoResponders, nats.ErrDisconnected, nats.ErrReconnectBufExceeded,
		nats.ErrHeadersNotSupported, // before the first connection
		jetstream.ErrNoStreamResponse, jetstream.ErrAsyncPublishTimeout, jetstream.ErrTooManyStalledMsgs,
	} {
		if errors.Is(err, known) {
			return true
		}
	}
	return false
}

// retry repeats a request through a restart or an election. It waits for an
// absent broker without limit, and for one that is there but failing for
// brokerPatience.
func (q *Queue) retry(ctx context.Context, request func(context.Context) error) error {
	for since := time.Now(); ; {
		if q.conn.IsReconnecting() {
			since = time.Now()
		} else {
			attempt, cancel := context.WithTimeout(ctx, requestTimeout)
			err := request(attempt)
			cancel()
			if !transient(err) || time.Since(since) > brokerPatience {
				return err
			}
		}
		if err := Sleep(ctx, 200*time.Millisecond); err != nil {
			return err
		}
	}
}

// Sleep waits for d, or returns the cause if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

func ring(bell chan struct{}) {
	select {
	case bell <- struct{}{}:
	default:
	}
}

// onStream makes a request of a stream, with retries.
func (q *Queue) onStream(ctx context.Context, name string, request func(context.Context, jetstream.Stream) error) error {
	return q.retry(ctx, func(ctx context.Context) error {
		stream, ok := q.streams.Load(name)
		if !ok {
			found, err := q.js.Stream(ctx, name)
			if err != nil {
				return err
			}
			stream, _ = q.streams.LoadOrStore(name, found)
		}
		return request(ctx, stream.(jetstream.Stream))
	})
}

// missing reports whether err says that there is no such stream, consumer or message.
func missing(err error) bool {
	return errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, jetstream.ErrConsumerNotFound) || errors.Is(err, jetstream.ErrMsgNotFound)
}

// last returns the message under a subject, or nil.
func (q *Queue) last(ctx context.Context, stream, subject string) (msg *jetstream.RawStreamMsg, err error) {
	err = q.onStream(ctx, stream, func(ctx context.Context, s jetstream.Stream) error {
		msg, err = s.GetLastMsgForSubject(ctx, subject)
		return err
	})
	if missing(err) {
		return nil, nil
	}
	return msg, err
}

func (q *Queue) put(ctx context.Context, msg *nats.Msg, options ...jetstream.PublishOpt) error {
	return q.retry(ctx, func(ctx context.Context) error {
		_, err := q.js.PublishMsg(ctx, msg, options...)
		return err
	})
}

// outrun reports whether a conditional put found that another had come first.
func outrun(err error) bool { return hasCode(err, jetstream.JSErrCodeStreamWrongLastSequence) }

func (q *Queue) purge(ctx context.Context, stream, subject string) error {
	return q.onStream(ctx, stream, func(ctx context.Context, s jetstream.Stream) error {
		return s.Purge(ctx, jetstream.WithPurgeSubject(subject))
	})
}

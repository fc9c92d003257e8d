package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/nats-io/nats.go"
)

// A server refuses messages over 1 MiB by default. A body over inlineLimit is
// stored in parts, which its message names.
const (
	inlineLimit = 128 << 10
	partSize    = 512 << 10

	partsHeader = "Mixseg-Parts"
)

var errPartMissing = errors.New("the broker has lost part of a message")

// pack returns a message for body, having stored any parts with the batch's state.
func (q *Queue) pack(ctx context.Context, batch, subject string, body []byte) (*nats.Msg, error) {
	msg := nats.NewMsg(subject)
	if len(body) <= inlineLimit {
		msg.Data = body
		return msg, nil
	}
	key := hash(body)
	for part := range slices.Chunk(body, partSize) {
		name := key + "." + strconv.Itoa(len(msg.Header[partsHeader]))
		if err := q.put(ctx, &nats.Msg{Subject: stateSubject(batch, "part."+name), Data: part}); err != nil {
			return nil, err
		}
		msg.Header.Add(partsHeader, name)
	}
	return msg, nil
}

// unpack returns the body of a message that pack made.
func (q *Queue) unpack(ctx context.Context, batch string, header nats.Header, data []byte) ([]byte, error) {
	for _, name := range header.Values(partsHeader) {
		part, err := q.last(ctx, stateStream, stateSubject(batch, "part."+name))
		if err != nil {
			return nil, fmt.Errorf("read a large message: %w", err)
		}
		if part == nil {
			return nil, errPartMissing
		}
		data = append(data, part.Data...)
	}
	return data, nil
}

package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"encoding/base64"
	"time"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"
)

// partSize is the size of an upload's next part. S3 takes 10,000 parts of at
// least 5 MiB; growing by steps reaches 430 GiB while ordinary files need
// buffers of 8 MiB.
func partSize(partsSent int) int { return (1 + partsSent/1000) * 8 << 20 }

// parallelParts is how many parts of an object are sent while the next is being written.
const parallelParts = 3

// s3Draft gathers an object in memory and, once it outgrows one part, sends it
// as a multipart upload. Nothing has the object's key until publish.
type s3Draft struct {
	object
	ctx    context.Context
	buffer []byte
	upload string                // the id of an unfinished upload
	parts  []*minio.CompletePart // complete once senders are done

	senders *errgroup.Group
	sending context.Context // done once a part has failed
	stop    context.CancelFunc
}

func (s *s3) create(ctx context.Context, place string) (draft, error) {
	o, err := s.locate(place)
	return &s3Draft{object: o, ctx: ctx}, err
}

func (w *s3Draft) Write(p []byte) (n int, err error) {
	for n < len(p) {
		if len(w.buffer) == partSize(len(w.parts)) {
			if err := w.sendPart(); err != nil {
				return n, err
			}
			w.buffer = make([]byte, 0, partSize(len(w.parts)))
		}
		take := min(len(p)-n, partSize(len(w.parts))-len(w.buffer))
		w.buffer = append(w.buffer, p[n:n+take]...)
		n += take
	}
	return n, nil
}

// sendPart starts to send the buffer, and takes it away.
func (w *s3Draft) sendPart() (err error) {
	if w.upload == "" {
		if w.upload, err = w.NewMultipartUpload(w.ctx, w.bucket, w.key, minio.PutObjectOptions{}); err != nil {
			return s3Error(err)
		}
		w.sending, w.stop = context.WithCancel(w.ctx)
		w.senders, w.sending = errgroup.WithContext(w.sending)
		w.senders.SetLimit(parallelParts)
	}
	data, part := w.buffer, &minio.CompletePart{PartNumber: len(w.parts) + 1}
	w.buffer, w.parts = nil, append(w.parts, part)
	w.senders.Go(func() error {
		sent, err := w.PutObjectPart(w.sending, w.bucket, w.key, w.upload, part.PartNumber, bytes.NewReader(data), int64(len(data)),
			minio.PutObjectPartOptions{Md5Base64: contentMD5(data), DisableContentSha256: true})
		part.ETag = sent.ETag
		return s3Error(err)
	})
	return context.Cause(w.sending)
}

func (w *s3Draft) Close() error {
	if w.upload == "" {
		return nil
	}
	defer w.stop()
	return cmp.Or(w.sendPart(), w.senders.Wait())
}

func (w *s3Draft) publish() error {
	if w.upload == "" {
		return w.put(w.ctx, w.buffer, minio.PutObjectOptions{})
	}
	var parts []minio.CompletePart
	for _, part := range w.parts {
		parts = append(parts, *part)
	}
	_, err := w.CompleteMultipartUpload(w.ctx, w.bucket, w.key, w.upload, parts, minio.PutObjectOptions{})
	if err == nil {
		w.upload = ""
	}
	return s3Error(err)
}

func (w *s3Draft) discard() {
	if w.upload != "" {
		w.stop()
		_ = w.senders.Wait() // A part that came after the abort would be kept.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), 3*time.Second)
		defer cancel()
		_ = w.AbortMultipartUpload(ctx, w.bucket, w.key, w.upload) // or a sweep does
	}
}

// contentMD5 lets the server refuse bytes that were damaged on the way.
func contentMD5(data []byte) string {
	sum := md5.Sum(data)
	return base64.StdEncoding.EncodeToString(sum[:])
}

package store

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"time"

	"github.com/minio/minio-go/v7"
)

// partSize is the size of an upload's next part. S3 takes 10,000 parts of at
// least 5 MiB; growing by steps reaches 430 GiB while ordinary files need an
// 8 MiB buffer.
func partSize(partsSent int) int { return (1 + partsSent/1000) * 8 << 20 }

// s3Draft gathers an object in memory and, once it outgrows one part, sends it
// as a multipart upload. Nothing has the object's key until publish.
type s3Draft struct {
	object
	ctx    context.Context
	buffer []byte
	upload string // the id of an unfinished upload
	parts  []minio.CompletePart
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
		}
		take := min(len(p)-n, partSize(len(w.parts))-len(w.buffer))
		w.buffer = append(w.buffer, p[n:n+take]...)
		n += take
	}
	return n, nil
}

func (w *s3Draft) sendPart() (err error) {
	if w.upload == "" {
		if w.upload, err = w.NewMultipartUpload(w.ctx, w.bucket, w.key, minio.PutObjectOptions{}); err != nil {
			return s3Error(err)
		}
	}
	number := len(w.parts) + 1
	part, err := w.PutObjectPart(w.ctx, w.bucket, w.key, w.upload, number, bytes.NewReader(w.buffer), int64(len(w.buffer)),
		minio.PutObjectPartOptions{Md5Base64: contentMD5(w.buffer), DisableContentSha256: true})
	if err != nil {
		return s3Error(err)
	}
	w.parts = append(w.parts, minio.CompletePart{PartNumber: number, ETag: part.ETag})
	w.buffer = w.buffer[:0]
	return nil
}

func (w *s3Draft) Close() error {
	if w.upload == "" {
		return nil
	}
	err := w.sendPart()
	w.buffer = nil
	return err
}

func (w *s3Draft) publish() error {
	if w.upload == "" {
		return w.put(w.ctx, w.buffer, minio.PutObjectOptions{})
	}
	_, err := w.CompleteMultipartUpload(w.ctx, w.bucket, w.key, w.upload, w.parts, minio.PutObjectOptions{})
	if err == nil {
		w.upload = ""
	}
	return s3Error(err)
}

func (w *s3Draft) discard() {
	if w.upload != "" {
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

package store

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"strings"
	"sync"

	"github.com/minio/minio-go/v7"
)

// s3 is the backend for S3 and the servers that speak its protocol.
type s3 struct {
	roots     roots
	client    func() (*minio.Core, error)
	preloaded sync.Map // by place
}

// Parallel is how many files to ask the storage about at a time, so that S3's delays overlap.
const Parallel = 32

func newS3(allowed roots) *s3 { return &s3{roots: allowed, client: sync.OnceValues(connectS3)} }

// object is a place on S3 that the store may use.
type object struct {
	*minio.Core
	bucket, key string
}

func (s *s3) locate(place string) (o object, err error) {
	if o.bucket, o.key, err = splitS3(place); err != nil {
		return o, err
	}
	if _, ok := s.roots.above(place); !ok && s.roots != nil {
		return o, ErrOutside
	}
	o.Core, err = s.client()
	return o, err
}

// prefix is what the keys below o begin with.
func (o object) prefix() string {
	if o.key == "" {
		return ""
	}
	return o.key + "/"
}

func (o object) info(about minio.ObjectInfo) Info {
	return Info{Place: s3Scheme + o.bucket + "/" + about.Key, Size: about.Size, ModTime: about.LastModified, Version: about.ETag}
}

// s3Error sorts an error of the client into missing, passing or permanent.
func s3Error(err error) error {
	response, answered := errors.AsType[minio.ErrorResponse](err)
	_, network := errors.AsType[net.Error](err)
	_, certificate := errors.AsType[*tls.CertificateVerificationError](err)
	switch status := response.StatusCode; {
	case !answered && !certificate && (network || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)):
		return Passing(err)
	case !answered:
		return err
	case response.Code == minio.NoSuchKey:
		return fs.ErrNotExist
	case status == http.StatusPreconditionFailed, response.Code == "ConditionalRequestConflict":
		return errChanged
	case status >= 500 && status != http.StatusNotImplemented, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		return Passing(err)
	case status == http.StatusForbidden:
		return fmt.Errorf("%w (check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, and the bucket's policy)", err)
	}
	switch response.Code {
	// The last two come with status 200, from completing an upload.
	case minio.NoSuchUpload, minio.InvalidPart, "RequestTimeout", "ExpiredToken", "UnexpectedEOF", "IncompleteBody", "BadDigest", "InternalError", "SlowDown":
		return Passing(err)
	}
	return err
}

func (s *s3) stat(ctx context.Context, place string) (Info, error) {
	o, err := s.locate(place)
	if err != nil {
		return Info{}, err
	}
	if o.key != "" {
		about, err := o.StatObject(ctx, o.bucket, o.key, minio.StatObjectOptions{})
		// Some servers answer for a folder as for an empty object.
		if err = s3Error(err); ignoreMissing(err) != nil || about.Size > 0 {
			return o.info(about), err
		}
		if folder, listErr := o.folder(ctx, place); folder.Dir || err != nil {
			return folder, listErr
		}
		return o.info(about), nil
	}
	return o.folder(ctx, place)
}

// folder describes o as a folder, if any key lies below it.
func (o object) folder(ctx context.Context, place string) (Info, error) {
	for about := range o.ListObjectsIter(ctx, o.bucket, minio.ListObjectsOptions{Prefix: o.prefix(), MaxKeys: 1}) {
		return Info{Place: place, Dir: about.Err == nil}, s3Error(about.Err)
	}
	if o.key == "" || ctx.Err() != nil {
		return Info{Place: place, Dir: o.key == ""}, ctx.Err()
	}
	return Info{}, fs.ErrNotExist
}

// list reads the whole prefix in pages of 1,000 keys, which is far fewer
// requests than one for each key=value folder.
func (s *s3) list(ctx context.Context, folder string, descend func(string) bool) ([]Info, error) {
	o, err := s.locate(folder)
	if err != nil {
		return nil, err
	}
	entered := map[string]bool{}
	wanted := func(rel string) bool {
		for i, c := range rel {
			if c != '/' {
				continue
			}
			if _, asked := entered[rel[:i]]; !asked {
				entered[rel[:i]] = descend(rel[:i])
			}
			if !entered[rel[:i]] {
				return false
			}
		}
		return rel != "" && !strings.HasSuffix(rel, "/") // not the marker of a folder
	}
	var files []Info
	for about := range o.ListObjectsIter(ctx, o.bucket, minio.ListObjectsOptions{Prefix: o.prefix(), Recursive: true}) {
		if about.Err != nil {
			return nil, s3Error(about.Err)
		}
		if wanted(strings.TrimPrefix(about.Key, o.prefix())) {
			files = append(files, o.info(about))
		}
	}
	return files, ctx.Err() // a cancelled listing just ends
}

func (s *s3) remove(ctx context.Context, place string) error {
	o, err := s.locate(place)
	if err != nil {
		return err
	}
	return s3Error(o.RemoveObject(ctx, o.bucket, o.key, minio.RemoveObjectOptions{}))
}

func (s *s3) swap(ctx context.Context, place string, old, data []byte) error {
	o, err := s.locate(place)
	if err != nil {
		return err
	}
	info, err := holds(ctx, s, place, old)
	if err != nil {
		return err
	}
	var options minio.PutObjectOptions
	if old == nil {
		options.SetMatchETagExcept("*")
	} else {
		options.SetMatchETag(info.Version)
	}
	err = o.put(ctx, data, options)
	if minio.ToErrorResponse(err).StatusCode == http.StatusNotImplemented {
		return o.put(ctx, data, minio.PutObjectOptions{}) // the server has no conditional writes
	}
	if errors.Is(err, errChanged) || errors.Is(err, fs.ErrNotExist) {
		// If an answer was lost, the repeated request met this very write.
		_, err = holds(ctx, s, place, data)
	}
	return err
}

func (o object) put(ctx context.Context, data []byte, options minio.PutObjectOptions) error {
	options.DisableContentSha256 = true
	_, err := o.PutObject(ctx, o.bucket, o.key, bytes.NewReader(data), int64(len(data)), contentMD5(data), "", options)
	return s3Error(err)
}

func (s *s3) sweep(ctx context.Context, folder string, own func(string) bool) error {
	o, err := s.locate(folder)
	if err != nil {
		return err
	}
	for upload := range o.ListIncompleteUploads(ctx, o.bucket, o.prefix(), true) {
		failed := upload.Err
		if failed == nil && own(strings.TrimPrefix(upload.Key, o.prefix())) {
			failed = o.AbortMultipartUpload(ctx, o.bucket, upload.Key, upload.UploadID)
		}
		// Listing uploads is a right of its own, which many policies withhold.
		// No reader sees an unfinished upload, so a batch can do without.
		if minio.ToErrorResponse(failed).Code != minio.NoSuchUpload && IsPassing(s3Error(failed)) {
			err = s3Error(failed)
		}
	}
	return err
}

package testbed

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// Seaweed is a real S3 server, which checks signatures, with one empty bucket.
type Seaweed struct {
	*Process
	Place string   // s3://lake
	Env   []string // the variables that lead to it

	address, folder string
	args            []string
}

// SeaweedFS starts the server. It skips the test under -short, or without
// `weed` on the PATH.
func SeaweedFS(t testing.TB) *Seaweed {
	t.Helper()
	if _, err := exec.LookPath("weed"); err != nil || testing.Short() {
		t.Skip("needs SeaweedFS's weed, and no -short")
	}
	s := &Seaweed{Place: "s3://lake", address: Address(t), folder: t.TempDir()}
	s.Env = append(slices.Clone(sealed), "AWS_ENDPOINT_URL=http://"+s.address)
	const users = `{"identities": [{"name": "testbed", "actions": ["Admin", "Read", "Write", "List"],
		"credentials": [{"accessKey": "testbed", "secretKey": "` + S3Secret + `"}]}]}`
	if err := os.WriteFile(filepath.Join(s.folder, "users.json"), []byte(users), 0o600); err != nil {
		t.Fatal(err)
	}
	s.args = strings.Fields(`server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false
		-master.electionTimeout=1s -master.volumeSizeLimitMB=256 -volume.max=100 -volume.preStopSeconds=0
		-s3 -s3.config=users.json -s3.port.iceberg=0 -s3.localSocket=s3.sock -filer.localSocket=filer.sock`)
	for part, address := range map[string]string{"s3": s.address, "master": Address(t), "volume": Address(t), "filer": Address(t)} {
		_, port, _ := net.SplitHostPort(address)
		s.args = append(s.args, "-"+part+".port="+port)
		// Each part also takes the port 10,000 higher, and leaves a socket named after it.
		number, _ := strconv.Atoi(port)
		t.Cleanup(func() { os.Remove(fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", part, number+10000)) })
	}
	s.start(t)
	return s
}

func (s *Seaweed) start(t testing.TB) {
	t.Helper()
	command := exec.Command("weed", s.args...)
	command.Dir, command.Env = s.folder, Env("TMPDIR="+s.folder, "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=", "WEED_MASTER_VOLUME_GROWTH_COPY_1=1")
	s.Process = Start(t, command)
	client, err := minio.New(s.address, &minio.Options{Creds: credentials.NewStaticV4("testbed", S3Secret, ""), Region: "us-east-1"})
	if err != nil {
		t.Fatal(err)
	}
	Until(t, "SeaweedFS takes an object", func() bool {
		_ = client.MakeBucket(t.Context(), "lake", minio.MakeBucketOptions{}) // after a restart it exists
		_, err := client.PutObject(t.Context(), "lake", "ready", strings.NewReader("x"), 1, minio.PutObjectOptions{})
		return err == nil || s.Exited()
	})
}

// Restart kills the server, if it is running, and starts it with the same data and address.
func (s *Seaweed) Restart() {
	s.t.Helper()
	s.Kill()
	s.start(s.t)
}

package queue_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"

	"github.com/mixseg/mixseg/pipeline/queue"
	"github.com/mixseg/mixseg/pipeline/testbed"
)

func file(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// connect returns the error of connecting with just these variables.
func connect(t *testing.T, url string, variables ...string) error {
	for name := range strings.FieldsSeq("USER PASSWORD TOKEN NKEY CREDS CERT KEY CA") {
		t.Setenv("NATS_"+name, "")
	}
	testbed.Setenv(t, variables...)
	q, err := queue.Connect(t.Context(), url, queue.Options{})
	if err == nil {
		q.Close()
	} else if strings.Contains(err.Error(), "hush") {
		t.Errorf("a secret is in the error: %v", err)
	}
	return err
}

func TestALoneBrokerMayHaveAClusterName(t *testing.T) {
	q, err := queue.Connect(t.Context(), testbed.NATS(t, "--cluster_name", "alone").URL, queue.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer q.Close()
	rounds, err := q.Rounds(t.Context(), "place")
	if err != nil {
		t.Fatal(err)
	}
	rounds.Close()
}

func TestCredentialsFromTheUsualVariables(t *testing.T) {
	user, _ := nkeys.CreateUser()
	public, _ := user.PublicKey()
	seed, _ := user.Seed()
	for config, variables := range map[string][]string{
		`authorization { user: me, password: hush }`:                   {"NATS_USER=me", "NATS_PASSWORD=hush"},
		`authorization { token: hush }`:                                {"NATS_TOKEN=hush"},
		fmt.Sprintf(`authorization { users: [{ nkey: %s }] }`, public): {"NATS_NKEY=" + file(t, seed)},
	} {
		url := testbed.NATS(t, "--config", file(t, []byte(config))).URL
		if err := connect(t, url, variables...); err != nil {
			t.Errorf("%s: %v", config, err)
		}
		if err := connect(t, url, "NATS_USER=me", "NATS_PASSWORD=hush, but wrong"); err == nil || !strings.Contains(err.Error(), "NATS_PASSWORD") {
			t.Errorf("%s, with a wrong password: %v", config, err)
		}
	}
}

func TestACredentialsFile(t *testing.T) {
	sign := func(claims jwt.Claims, signer nkeys.KeyPair) string {
		token, err := claims.Encode(signer)
		if err != nil {
			t.Fatal(err)
		}
		return token
	}
	create := func(kind nkeys.PrefixByte) (keys nkeys.KeyPair, public string) {
		keys, _ = nkeys.CreatePair(kind)
		public, _ = keys.PublicKey()
		return keys, public
	}
	operator, operatorID := create(nkeys.PrefixByteOperator)
	account, accountID := create(nkeys.PrefixByteAccount)
	_, systemID := create(nkeys.PrefixByteAccount)
	user, userID := create(nkeys.PrefixByteUser)
	claims := jwt.NewAccountClaims(accountID)
	claims.Limits.JetStreamLimits = jwt.JetStreamLimits{DiskStorage: -1, MemoryStorage: -1, Streams: -1, Consumer: -1}
	config := fmt.Sprintf("operator: %q\nsystem_account: %q\nresolver: MEMORY\nresolver_preload { %[2]s: %[3]q, %s: %q }",
		sign(jwt.NewOperatorClaims(operatorID), operator), systemID, sign(jwt.NewAccountClaims(systemID), operator), accountID, sign(claims, operator))
	url := testbed.NATS(t, "--config", file(t, []byte(config))).URL

	seed, _ := user.Seed()
	credentials := func(issuer nkeys.KeyPair) string {
		data, _ := jwt.FormatUserConfig(sign(jwt.NewUserClaims(userID), issuer), seed)
		return "NATS_CREDS=" + file(t, data)
	}
	if err := connect(t, url, credentials(account)); err != nil {
		t.Error(err)
	}
	if stranger, _ := create(nkeys.PrefixByteAccount); connect(t, url, credentials(stranger)) == nil {
		t.Error("a user of an unknown account was let in")
	}
}

func TestTLS(t *testing.T) {
	donor := httptest.NewTLSServer(nil) // for its certificate, which is valid for loopback
	donor.Close()
	private, _ := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	cert := file(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}))
	key := file(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))
	url := testbed.NATS(t, "--tls", "--tlscert", cert, "--tlskey", key).URL
	if err := connect(t, url, "NATS_CA="+cert, "NATS_CERT="+cert, "NATS_KEY="+key); err != nil {
		t.Error(err)
	}
	if connect(t, url) == nil {
		t.Error("an unknown certificate was trusted")
	}
}

func TestMistakesAreNamedWithoutSecrets(t *testing.T) {
	address := testbed.Address(t)
	for _, c := range []struct{ url, variable, want string }{
		{"nats://me:hush@" + address, "NATS_CA=", address},
		{"hush@" + address, "NATS_CA=", address},
		{"nats://me:hush%zz@" + address, "NATS_CA=", "malformed"},
		{"nats://me:hush/x@" + address, "NATS_CA=", "malformed"},
		{"nats://hush,x@" + address, "NATS_CA=", "malformed"},
		{address, "NATS_NKEY=hush", "NATS_NKEY"},
		{address, "NATS_CREDS=hush", "NATS_CREDS"},
		{address, "MIXSEG_LEASE=5", "MIXSEG_LEASE"},
	} {
		if err := connect(t, c.url, c.variable); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %s: %v", c.url, c.variable, err)
		}
	}
}

func TestAServerWithoutJetStreamIsRefused(t *testing.T) {
	if err := connect(t, testbed.NATS(t, "--jetstream=false").URL); err == nil || !strings.Contains(err.Error(), "--jetstream") {
		t.Error(err)
	}
}

func TestTheEmbeddedBrokerLeavesNoFile(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	q, err := queue.Embed()
	if err != nil {
		t.Fatal(err)
	}
	defer q.Close()
	rounds, err := q.Rounds(t.Context(), "out")
	if err != nil {
		t.Fatal(err)
	}
	defer rounds.Close()
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("a kill would leave %v", left)
	}
}

package store

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

func pairs(text string) map[string]string {
	m := map[string]string{}
	for pair := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(pair, "=")
		m[name] = value
	}
	return m
}

func TestWhereKeysComeFrom(t *testing.T) {
	const keys, refused = "AWS_ACCESS_KEY_ID=a AWS_SECRET_ACCESS_KEY=hush ", identity(-1)
	for _, c := range []struct {
		env, profile string
		want         identity
	}{
		{"", "", fromInstance},
		{"AWS_EC2_METADATA_DISABLED=false", "region=eu-west-1", fromInstance},
		{"AWS_EC2_METADATA_DISABLED=true", "", anonymous},
		{"AWS_EC2_METADATA_DISABLED=TRUE", "", anonymous},
		{"AWS_ENDPOINT_URL=http://127.0.0.1:9", "", anonymous},
		{"AWS_ENDPOINT_URL_S3=http://127.0.0.1:9", "", anonymous},
		{"", "endpoint_url=http://127.0.0.1:9", anonymous},
		{keys, "aws_access_key_id=b", fromVariables},
		{"", "aws_access_key_id=b", fromProfile},
		{"AWS_PROFILE=lab", "sso_role_name=reader", fromProfile},
		{"AWS_WEB_IDENTITY_TOKEN_FILE=token AWS_EC2_METADATA_DISABLED=true", "", fromPlatform},
		{"AWS_SECRET_ACCESS_KEY=hush", "", refused},
		{"AWS_PROFILE=typo", "", refused},
		{"AWS_PROFILE=lab", "role_arn=arn", refused},
		{"AWS_PROFILE=lab", "sso_session=half", fromProfile},
		{keys + "AWS_ENDPOINT_URL=127.0.0.1:9", "", refused},
		{keys + "AWS_ENDPOINT_URL=http://a:hush@127.0.0.1:9", "", refused},
	} {
		env := pairs(c.env)
		s, err := chooseSettings(func(name string) string { return env[name] }, pairs(c.profile))
		if err != nil && !strings.Contains(err.Error(), "hush") {
			s.identity = refused
		}
		if s.identity != c.want {
			t.Errorf("%q with profile %q: identity %d (%v), want %d", c.env, c.profile, s.identity, err, c.want)
		}
	}
}

func TestProfileFromBothFiles(t *testing.T) {
	for variable, text := range map[string]string{
		"AWS_CONFIG_FILE":             "[default]\nregion = a\n[profile lab]\nregion = b\ns3 =\n  addressing_style = path\n",
		"AWS_SHARED_CREDENTIALS_FILE": "[lab]\r\naws_access_key_id = k\r\n",
	} {
		file := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		t.Setenv(variable, file)
	}
	t.Setenv("AWS_PROFILE", "lab")
	if profile, err := readProfile(); err != nil || profile["region"] != "b" || profile["aws_access_key_id"] != "k" {
		t.Errorf("%v, %v", profile, err)
	}
}

// scriptedRole stands in for the metadata service.
type scriptedRole struct {
	credentials.Static
	err   error
	asked int
}

func (r *scriptedRole) IsExpired() bool { return true }

func (r *scriptedRole) RetrieveWithCredContext(*credentials.CredContext) (credentials.Value, error) {
	r.asked++
	return credentials.Value{AccessKeyID: "role"}, r.err
}

func TestAMissingRoleIsAskedForOnce(t *testing.T) {
	role := &scriptedRole{err: os.ErrDeadlineExceeded}
	keys := credentials.New(&optionalRole{Provider: role})
	for range 3 {
		if value, err := keys.GetWithContext(nil); err != nil || !value.SignerType.IsAnonymous() || role.asked != 1 {
			t.Errorf("%+v, %v, after asking %d times", value, err, role.asked)
		}
	}
	role.err = nil
	keys.Expire()
	if value, err := keys.GetWithContext(nil); err != nil || value.AccessKeyID != "role" {
		t.Errorf("%+v, %v", value, err)
	}
	role.err = os.ErrDeadlineExceeded
	if _, err := keys.GetWithContext(nil); !IsPassing(err) {
		t.Errorf("a role that has gone gives %v", err)
	}
}

package parquet

// The numbers in this file are those of parquet.thrift, the format's definition.

const magic = "PAR1"

// Fields of FileMetaData and of its KeyValue.
const (
	fileVersion      = 1
	fileSchema       = 2
	fileRows         = 3
	fileGroups       = 4
	fileMetadata     = 5
	fileCreatedBy    = 6
	fileColumnOrders = 7
	fileEncryption   = 8

	pairKey   = 1
	pairValue = 2
)

// Fields of SchemaElement, and its repetitions.
const (
	elementType       = 1
	elementWidth      = 2
	elementRepetition = 3
	elementName       = 4
	elementChildren   = 5
	elementConverted  = 6
	elementScale      = 7
	elementPrecision  = 8
	elementLogical    = 10

	required = 0
	optional = 1
	repeated = 2
)

// Physical types.
const (
	typeBoolean = iota
	typeInt32
	typeInt64
	typeInt96
	typeFloat
	typeDouble
	typeBytes
	typeFixedBytes
)

// Members of LogicalType, and the converted types that older writers give instead.
const (
	logicalString    = 1
	logicalList      = 3
	logicalDecimal   = 5 // field 1 is the scale
	logicalDate      = 6
	logicalTime      = 7  // has the fields of a timestamp
	logicalTimestamp = 8  // field 1 says whether it is UTC; member 1, 2 or 3 of field 2 is ms, µs or ns
	logicalInteger   = 10 // field 2 says whether it is signed
	logicalUUID      = 14
	logicalFloat16   = 15

	convertedString  = 0
	convertedList    = 3
	convertedDecimal = 5
	convertedDate    = 6
	convertedMillis  = 9
	convertedMicros  = 10
	convertedUint8   = 11
	convertedUint32  = 13
	convertedUint64  = 14
	convertedInt64   = 18
)

// Fields of RowGroup, ColumnChunk, ColumnMetaData and Statistics.
const (
	groupColumns    = 1
	groupSize       = 2
	groupRows       = 3
	groupStoredSize = 6
	groupOrdinal    = 7

	chunkPath              = 1
	chunkOffset            = 2
	chunkMeta              = 3
	chunkOffsetIndex       = 4
	chunkOffsetIndexLength = 5
	chunkColumnIndex       = 6
	chunkColumnIndexLength = 7

	metaType       = 1
	metaEncodings  = 2
	metaPath       = 3
	metaCodec      = 4
	metaValues     = 5
	metaSize       = 6
	metaStoredSize = 7
	metaData       = 9
	metaDictionary = 11
	metaStatistics = 12

	statisticsNulls = 3
	statisticsMax   = 5
	statisticsMin   = 6
)

// Fields of PageHeader and of the three headers within it, and the types of page.
const (
	pageType       = 1
	pageSize       = 2
	pageStoredSize = 3
	pageChecksum   = 4
	pageV1         = 5
	pageDictionary = 7
	pageV2         = 8

	headerValues       = 1 // in all three
	headerEncoding     = 2 // in V1 and dictionary headers
	v1DefinitionCoding = 3
	v1RepetitionCoding = 4
	v2Encoding         = 4
	v2DefinitionSize   = 5
	v2RepetitionSize   = 6
	v2Compressed       = 7

	dataPage       = 0
	dictionaryPage = 2
	dataPageV2     = 3
)

// Encodings.
const (
	encodingPlain           = 0
	encodingPlainDictionary = 2
	encodingRLE             = 3
	encodingDelta           = 5
	encodingDeltaLengths    = 6
	encodingDeltaBytes      = 7
	encodingDictionary      = 8
	encodingStreamSplit     = 9
)

// Compression codecs.
const (
	codecNone = iota
	codecSnappy
	codecGzip
	_ // LZO
	codecBrotli
	codecHadoopLZ4
	codecZstd
	codecLZ4
)

// A .npy file is a magic string, a version, the length of a header, the header
// and the data. The header is a Python literal:
//
//   {'descr': '<f4', 'fortran_order': False, 'shape': (1, 3, 8, 8), }

#include "../Message.h"
#include "../Tensor.h"
#include "Npy.h"

#include <stdbool.h>

enum { kMaxRank = 64, kMaxHeaderBytes = 1 << 20 };

typedef struct Header {
  const struct IngotTypeInfo *type;
  bool bigEndian, fortranOrder;
  int32_t rank;
  int64_t shape[kMaxRank];
} Header;

/// Returns how much was read, which is less only at the end of the file; or -1.
static long readFully(int file, void *to, size_t size) {
  size_t done = 0;
  while (done < size) {
    long got = read(file, (char *)to + done, size - done);
    if (got == 0)
      break;
    if (got < 0 && errno != EINTR)
      return -1;
    done += got < 0 ? 0 : got;
  }
  return (long)done;
}

static IngotStatus refuseOtherFormat(const char *start, IngotError *error) {
  static const char *const kFormats[][2] = {
      {"PK\3\4", "a zip archive, such as .npz or a PyTorch file"},
      {"\x89PNG", "a PNG image"},
      {"\xff\xd8\xff", "a JPEG image"},
      {"GIF8", "a GIF image"},
      {"BM", "a BMP image"},
      {"RIFF", "a WebP image or a WAV sound"},
      {"\x89HDF", "an HDF5 file"},
      {"\x1f\x8b", "a gzip archive"},
      {"version ", "a Git LFS pointer (run 'git lfs pull')"},
      {"\x80", "a Python pickle"},
      // A TensorProto opens with its dimensions, plain or packed, or its type.
      {"\x08", "a protobuf, such as an ONNX .pb tensor"},
      {"\x10", "a protobuf, such as an ONNX .pb tensor"},
      {"\x0a", "a protobuf, such as an ONNX .pb tensor"}};
  REFUSE(error, "not a .npy file");
  for (size_t i = 0; i < sizeof kFormats / sizeof *kFormats; ++i)
    if (strncmp(start, kFormats[i][0], strlen(kFormats[i][0])) == 0)
      ingot_rt_append(error, ": it looks like %s", kFormats[i][1]);
  ingot_rt_append(error, "; save one array with numpy.save");
  return INGOT_INVALID_ARGUMENT;
}

static const char *skipSpaces(const char *text) {
  while (*text == ' ')
    ++text;
  return text;
}

/// The text after `key`, its closing quote and the colon; or "".
static const char *valueOf(const char *text, const char *key) {
  const char *found = strstr(text, key);
  const char *colon = found ? strchr(found, ':') : NULL;
  return colon ? skipSpaces(colon + 1) : "";
}

static bool parseShape(const char *text, Header *header) {
  if (*text != '(')
    return false;
  for (text = skipSpaces(text + 1); *text != ')'; text = skipSpaces(text)) {
    if (header->rank == kMaxRank || *text < '0' || *text > '9')
      return false;
    char *end;
    header->shape[header->rank++] = strtol(text, &end, 10);
    // Python 2 wrote an L after a long.
    text = skipSpaces(*end == 'L' ? end + 1 : end);
    if (*text == ',')
      ++text;
    else if (*text != ')')
      return false;
  }
  return true;
}

/// `text` is quoted, such as '<f4'.
static IngotStatus parseType(const char *text, Header *header,
                             IngotError *error) {
  char quote = *text++;
  header->bigEndian = *text == '>';
  const char *kind = *text && strchr("<>|=", *text) ? text + 1 : text;
  const char *close = strchr(text, quote);
  if (!close || close == kind)
    return REFUSE(error, "the .npy header is corrupt");
  char *end;
  long bytes = strtol(kind + 1, &end, 10);
  header->type = ingot_rt_type_of_kind(*kind, (size_t)bytes);
  if (header->type && end == close)
    return INGOT_OK;
  const char *what = *kind == 'O'                   ? "pickled Python objects"
                     : *kind == 'U' || *kind == 'S' ? "strings"
                     : *kind == 'c'                 ? "complex numbers"
                                                    : "an unsupported type";
  return REFUSE(error,
                "the array holds %s (dtype '%.*s'); save real numbers or "
                "booleans",
                what, close - text < 16 ? (int)(close - text) : 16, text);
}

static IngotStatus parseHeader(const char *text, Header *header,
                               IngotError *error) {
  const char *type = valueOf(text, "descr");
  if (*type == '[')
    return REFUSE(error, "the array has a structured dtype; save one field");
  const char *order = valueOf(text, "fortran_order");
  header->fortranOrder = strncmp(order, "True", 4) == 0;
  if ((*type != '\'' && *type != '"') ||
      (!header->fortranOrder && strncmp(order, "False", 5) != 0) ||
      !parseShape(valueOf(text, "shape"), header))
    return REFUSE(error, "the .npy header is corrupt");
  return parseType(type, header, error);
}

static IngotStatus readHeader(int file, Header *header, IngotError *error) {
  char start[9] = {0};
  long got = readFully(file, start, 8);
  if (got < 0)
    return REFUSE(error, "%s", strerror(errno));
  if (got == 0)
    return REFUSE(error, "the file is empty");
  if (memcmp(start, "\x93NUMPY", got < 6 ? got : 6) != 0)
    return refuseOtherFormat(start, error);
  if (got == 8 && (start[6] < 1 || start[6] > 3))
    return REFUSE(error, "the .npy version is %d, but 1 to 3 are supported",
                  (unsigned char)start[6]);

  uint32_t length = 0;
  long lengthBytes = start[6] == 1 ? 2 : 4;
  if (readFully(file, &length, lengthBytes) != lengthBytes)
    return REFUSE(error, "the file is truncated inside its header");
  char *text = length <= kMaxHeaderBytes ? calloc(length + 1, 1) : NULL;
  if (!text)
    return REFUSE(error, "the .npy header is corrupt");
  IngotStatus status =
      readFully(file, text, length) == length
          ? parseHeader(text, header, error)
          : REFUSE(error, "the file is truncated inside its header");
  free(text);
  return status;
}

static void swapBytes(IngotTensor *tensor, size_t width) {
  char *data = tensor->data;
  for (size_t at = 0; at < tensor->bytes; at += width)
    for (size_t i = at, j = at + width - 1; i < j; ++i, --j) {
      char byte = data[i];
      data[i] = data[j];
      data[j] = byte;
    }
}

/// Replaces a tensor whose first axis varies fastest by one in C order.
static IngotStatus reorder(IngotTensor *tensor, size_t width,
                           IngotError *error) {
  IngotTensor from = *tensor;
  IngotStatus status =
      ingot_rt_allocate(from.type, from.shape, from.rank, tensor, error);
  if (status != INGOT_OK)
    return status;
  for (size_t i = 0; i < from.bytes / width; ++i) {
    size_t rest = i, place = 0;
    for (int32_t axis = 0; axis < from.rank; ++axis) {
      place = place * from.shape[axis] + rest % from.shape[axis];
      rest /= from.shape[axis];
    }
    memcpy((char *)tensor->data + place * width, (char *)from.data + i * width,
           width);
  }
  free(from.data);
  return INGOT_OK;
}

static IngotStatus refuseTruncated(const Header *header, long bytes, long found,
                                   IngotError *error) {
  REFUSE(error, "the file is truncated: %s ", header->type->name);
  ingot_rt_append_shape(error, header->shape, header->rank);
  ingot_rt_append(error, " needs %ld bytes of data, but there are %ld", bytes,
                  found);
  return INGOT_INVALID_ARGUMENT;
}

static IngotStatus readData(int file, const Header *header, IngotTensor *tensor,
                            IngotError *error) {
  IngotType type = header->type->type;
  long bytes = ingot_rt_bytes(type, header->shape, header->rank);
  if (bytes < 0)
    return REFUSE(error, "the .npy header is corrupt: its shape is too large");
  // Believe no size before allocating it, unless this is a pipe.
  long at = lseek(file, 0, SEEK_CUR), end = lseek(file, 0, SEEK_END);
  if (at >= 0 && lseek(file, at, SEEK_SET) == at && end - at < bytes)
    return refuseTruncated(header, bytes, end - at, error);

  IngotStatus status =
      ingot_rt_allocate(type, header->shape, header->rank, tensor, error);
  if (status != INGOT_OK)
    return status;
  long got = readFully(file, tensor->data, tensor->bytes);
  if (got < 0)
    return REFUSE(error, "%s", strerror(errno));
  if (got < bytes)
    return refuseTruncated(header, bytes, got, error);
  if (header->bigEndian)
    swapBytes(tensor, header->type->bytes);
  return header->fortranOrder ? reorder(tensor, header->type->bytes, error)
                              : INGOT_OK;
}

IngotStatus ingot_rt_read_npy(const char *path, IngotTensor *tensor,
                              IngotError *error) {
  *tensor = (IngotTensor){0};
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return REFUSE(error, "%s: %s", path, strerror(errno));
  Header header = {0};
  IngotStatus status = readHeader(file, &header, error);
  if (status == INGOT_OK)
    status = readData(file, &header, tensor, error);
  close(file);
  if (status == INGOT_OK)
    return INGOT_OK;
  free(tensor->data);
  tensor->data = NULL;
  return ingot_rt_blame(error, status, path);
}

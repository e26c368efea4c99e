{
  global: weft_*;
  local: *;
};

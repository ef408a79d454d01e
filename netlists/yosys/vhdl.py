def ghdl_identity(stage):
    return ""


def translate_vhdl(stage, units, top, folder):
    return stage.with_suffix(".v", ".sv", ".svh"), stage.parameters
